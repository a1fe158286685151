#include "explore/run/memory.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>

namespace ringside::explorer {
namespace {

Value value_in_memory(Address address, std::uint8_t size) {
  switch (size) {
    case 0: return 0;
    case 1: return *pointer_to<std::uint8_t>(address);
    case 2: return *pointer_to<std::uint16_t>(address);
    case 4: return *pointer_to<std::uint32_t>(address);
    case 8: return *pointer_to<std::uint64_t>(address);
    default: return *pointer_to<Value>(address);
  }
}

std::string deed_of(Touch touch) {
  constexpr std::array<const char*, 5> kDeeds{"atomically reads", "reads", "atomically writes", "writes", "frees"};
  return kDeeds.at(static_cast<std::size_t>(touch));
}

}  // namespace

void Memory::begin_search() {
  carry_over_ = {};
  saw_instrumented_access_ = false;
}

void Memory::begin_execution() {
  shadow_.clear();
  carry_over_.begin_execution();
}

void Memory::end_execution() {
  const std::span<Location> locations = graph_.locations();
  for (LocationId id = static_cast<LocationId>(locations.size()); id-- != 0;) {
    const Location& location = locations[id];
    if (location.size == 0 || location.writes.empty() || heap_.is_transient(location.address)) continue;
    // A later plain write ended this location. Plain memory keeps its value, so that write stays.
    if (shadow_.location_at(location.address, location.size) == id)
      store_in_memory(location.address, location.size, location.initial);
  }
  heap_.reset(shadow_.granules());
}

void Memory::locate(Thread& thread) {
  const Operation& operation = thread.pending;
  const Value in_memory = value_in_memory(operation.address, operation.size);
  const auto refuse = [&](const char* why) {
    outcome_.fail({Verdict::error, why, {{thread.number, operation.trace, "uses"}}});
  };
  saw_instrumented_access_ |= is_atomic_access(operation.action);

  LocationId& location = shadow_.location_at(operation.address, operation.size);
  if (location == kNone) {
    thread.location = location = graph_.add_location(operation.address, operation.size, in_memory);
    if (operation.size != 0 && shadow_.has_other_size(operation.address, operation.size)) {
      refuse("atomic accesses of different sizes overlap, which the memory model does not define");
    }
    return;
  }
  thread.location = location;
  if (operation.size != 0 && in_memory != graph_.value_at(location, graph_.newest_rank(location))) {
    refuse("an atomic was changed by code that is not instrumented; list that source file in ringside_add_check()");
  }
}

void Memory::fail_on_conflict(Access earlier, Access access) {
  const bool is_freed = earlier.touch == Touch::free || access.touch == Touch::free;
  Failure failure{
      is_freed ? Verdict::use_after_free : Verdict::data_race,
      "nothing orders these two accesses",
      {{earlier.thread, earlier.trace, deed_of(earlier.touch)}, {access.thread, access.trace, deed_of(access.touch)}}};
  if (earlier.touch == Touch::free)
    failure.message = access.touch == Touch::free ? "the memory is freed twice" : "the memory was freed";
  const bool was_event = is_atomic(earlier.touch);
  failure.rests_on.counts[earlier.thread] =
      static_cast<std::int16_t>(std::min(earlier.index + (was_event ? 1 : 0), graph_.count_of(earlier.thread)));
  failure.rests_on.counts[access.thread] = static_cast<std::int16_t>(graph_.count_of(access.thread));
  outcome_.fail(std::move(failure));
}

void Memory::store_in_memory(Address address, std::uint8_t size, Value value) {
  if (size == sizeof(std::uint64_t)) {
    *pointer_to<std::uint64_t>(address) = static_cast<std::uint64_t>(value);
  } else if (size != 0) {
    std::memcpy(pointer_to(address), &value, size);
  }
}

void Memory::note_unchecked(Range range, Touch touch) {
  saw_instrumented_access_ |= touch != Touch::atomic_read;
  shadow_.note(range);
}

void Memory::settle_guard(Thread& thread, Address guard) {
  if (thread.pending.address != guard) return;
  graph_.locations()[thread.location].initial = value_in_memory(guard, 1);
  thread.loop.amend_last_value(value_in_memory(guard, 1));
}

}  // namespace ringside::explorer
