// What an execution does to memory: atomic locations, plain accesses and the heap.
#include <cstring>

#include "explore/run/execution.hpp"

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

void store_in_memory(Address address, std::uint8_t size, Value value) {
  if (size == sizeof(std::uint64_t)) {
    *pointer_to<std::uint64_t>(address) = static_cast<std::uint64_t>(value);
  } else if (size != 0) {
    std::memcpy(pointer_to(address), &value, size);
  }
}

std::string deed_of(Touch touch) {
  constexpr std::array<const char*, 5> kDeeds{"atomically reads", "reads", "atomically writes", "writes", "frees"};
  return kDeeds.at(static_cast<std::size_t>(touch));
}

}  // namespace

// Just before the step, since another thread's plain write may have begun a new location while this one was suspended.
void Execution::locate(Thread& thread) {
  const Operation& operation = thread.pending;
  const Value in_memory = value_in_memory(operation.address, operation.size);
  const auto refuse = [&](const char* why) { fail({Verdict::error, why, {{thread.number, operation.trace, "uses"}}}); };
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

void Execution::apply_access(Thread& thread, Event& event) {
  const Operation& operation = thread.pending;
  thread.status = Thread::Status::ready;
  if (event.is_write()) {
    if (event.rank == graph_.newest_rank(event.location))
      store_in_memory(operation.address, operation.size, event.value);
    thread.reply.wrote = true;
  } else {
    const Effect effect = effect_of(operation, event.value, event.step.variant);
    thread.reply = {event.value, false, event.step.variant};
    if (operation.may_be_spurious && event.step.variant != 0) --thread.spurious_left;
    // Time never runs backwards along what a thread learns from another.
    if (event.step.link != kNone) thread.clock_ns = std::max(thread.clock_ns, graph_[event.step.link].clock_ns);
    if (effect.kind == Effect::Kind::blocks) thread.status = Thread::Status::blocked;
    if (effect.kind == Effect::Kind::writes) {
      thread.status = Thread::Status::mid_update;
      thread.next_kind = EventKind::update_write;
      thread.update_value = effect.written;
      return;
    }
  }
  if (operation.size == 0) return;
  check_access(
      thread, {operation.address, operation.address + operation.size},
      {thread.number, event.is_write() ? Touch::atomic_write : Touch::atomic_read, event.index, operation.trace});
}

inline void Execution::check_access(const Thread& thread, Range range, Access access) {
  const Access* const earlier = shadow_.record(range, access, graph_.view_after(graph_.last_of(thread.number)));
  if (earlier != nullptr) fail_on_conflict(*earlier, access);
}

[[gnu::cold]] void Execution::fail_on_conflict(Access earlier, Access access) {
  const bool is_freed = earlier.touch == Touch::free || access.touch == Touch::free;
  Failure failure{
      is_freed ? Verdict::use_after_free : Verdict::data_race,
      "nothing orders these two accesses",
      {{earlier.thread, earlier.trace, deed_of(earlier.touch)}, {access.thread, access.trace, deed_of(access.touch)}}};
  if (earlier.touch == Touch::free)
    failure.message = access.touch == Touch::free ? "the memory is freed twice" : "the memory was freed";
  const bool was_event = earlier.touch == Touch::atomic_read || earlier.touch == Touch::atomic_write;
  failure.rests_on.counts[earlier.thread] =
      static_cast<std::int16_t>(std::min(earlier.index + (was_event ? 1 : 0), graph_.count_of(earlier.thread)));
  failure.rests_on.counts[access.thread] = static_cast<std::int16_t>(graph_.count_of(access.thread));
  fail(std::move(failure));
}

void Execution::access(Thread& thread, Range range, Touch touch) {
  constexpr std::uint32_t kMostReadsInARow = 50'000'000;
  const InsideExplorer inside;
  saw_instrumented_access_ |= touch != Touch::atomic_read;
  if (probing_) [[unlikely]] {
    shadow_.note(range);
    if (touch != Touch::write || stack_of(thread.number).contains(range.begin)) return;
    for (Address byte = range.begin; byte < range.end; ++byte)
      overwritten_by_probe_.try_emplace(byte, *pointer_to<char>(byte));
    return;
  }
  // The first few show where such a loop is; tracing them all would take minutes.
  const TraceId where = tracing_ && thread.reads_in_a_row < 10'000 ? trace(thread, range.begin) : thread.last_trace;
  check_access(thread, range, {thread.number, touch, static_cast<std::int16_t>(graph_.count_of(thread.number)), where});
  if (stop_) leave(thread);
  // Globals and the caller's locals. What the heap keeps is reached through them.
  if (!kBodySpace.contains(range.begin) && (touch == Touch::read || touch == Touch::write)) {
    carry_over_.note(range.begin, thread.number, touch == Touch::write);
  }
  thread.reads_in_a_row = touch == Touch::read ? thread.reads_in_a_row + 1 : 0;
  if (thread.reads_in_a_row < kMostReadsInARow) return;
  // It polls a plain variable. The others go on, so that the write it waits for is found as a race.
  thread.status = Thread::Status::stalled;
  leave(thread);
}

void* Execution::allocate(Thread& thread, std::size_t size, std::size_t alignment) {
  const InsideExplorer inside;
  void* const block = heap_.allocate(thread.number, size, alignment, trace(thread, 0));
  if (block == nullptr)
    fail_here(thread, Verdict::error, "a thread went past the limit of 960 MiB allocated", "allocates");
  return block;
}

void Execution::release(Thread& thread, void* pointer, bool checked) {
  if (probing_) return;
  const Address address = address_of(pointer);
  if (heap_.is_transient(address) &&
      (heap_.block_at(address) == nullptr || heap_.block_at(address)->range.begin != address)) {
    fail_here(thread, Verdict::crash, "the pointer that is freed did not come from an allocation", "frees it");
  }
  if (checked) access(thread, {address, address + std::max<std::size_t>(Heap::size_of(pointer), 1)}, Touch::free);
  const InsideExplorer inside;
  heap_.release(pointer);
}

void Execution::settle_guard(Thread& thread, Address guard) {
  if (probing_ || thread.pending.address != guard) return;
  graph_.locations()[thread.location].initial = value_in_memory(guard, 1);
  thread.loop.amend_last_value(value_in_memory(guard, 1));
}

// Each execution finds the atomics outside the body as the first one did.
void Execution::roll_back_outside_atomics() {
  const std::span<Location> locations = graph_.locations();
  for (LocationId id = static_cast<LocationId>(locations.size()); id-- != 0;) {
    const Location& location = locations[id];
    if (location.size == 0 || location.writes.empty() || heap_.is_transient(location.address)) continue;
    // A plain write since then is the program's own, and stays.
    if (shadow_.location_at(location.address, location.size) == id)
      store_in_memory(location.address, location.size, location.initial);
  }
}

}  // namespace ringside::explorer
