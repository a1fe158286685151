#include "hunt/runtime/memory/atomics.hpp"

#include "hunt/runtime/memory/shadow.hpp"

namespace ringside::hunt {
namespace {

/// No processor keeps a store to itself for longer, and a test that sleeps counts on that.
constexpr SimulatedTime kLongestStaleness = std::chrono::microseconds(100);
constexpr std::uint32_t kMostRereads = 1024;

constinit std::uint64_t stores_made = 0;

constexpr bool acquires(Order order) noexcept { return order != Order::relaxed && order != Order::release; }
constexpr bool releases(Order order) noexcept {
  return order == Order::release || order == Order::acq_rel || order == Order::seq_cst;
}

Location& location_of(const AtomicAccess& access, Value in_memory) noexcept {
  Location& location = location_at(access.address, access.size);
  if (location.latest().value != in_memory) location.restart(in_memory);
  return location;
}

std::uint32_t readable_stores(Location& location, const Observer& observer) noexcept {
  std::uint32_t count = 1;
  for (; count < Location::kHistory; ++count) {
    const Store& newer = location.at(count - 1);
    if (newer.is_known_to(observer.known) || scheduler->now() - newer.time > kLongestStaleness) break;
  }
  return count;
}

/// Returns whether the store is news to the thread.
bool read_from(Store& store, Observer& observer, Order order) noexcept {
  (acquires(order) ? observer.known : observer.for_acquire_fence).join(store.released);
  return store.add_witness(observer.now());
}

Store& add_store(Location& location, Observer& observer, Value value, Order order) noexcept {
  ++location.newest;
  Store& store = location.latest();
  store.value = value;
  store.number = ++stores_made;
  store.time = scheduler->now();
  store.is_public = false;
  store.witness_count = 0;
  store.add_witness(observer.now());
  store.released.clear();
  if (releases(order)) {
    observer.release_to(store.released);
  } else {
    store.released.join(observer.at_release_fence);
  }
  return store;
}

void check(const AtomicAccess& access, Touch touch) noexcept {
  check_access(access.self, access.address, access.size, touch, access.caller.return_address());
}

}  // namespace

bool is_spinning(Observer& observer) noexcept {
  if (observer.rereads < observer.rereads_in_a_spin) return false;
  // A loop that checks a flag and does other work looks the same, so it is let run for longer each time.
  observer.rereads_in_a_spin = std::min(observer.rereads_in_a_spin * 2, kMostRereads);
  observer.rereads = 0;
  return true;
}

Value model_load(const AtomicAccess& access, Value in_memory, Order order, bool may_be_stale) {
  Observer& observer = *access.self.observer;
  Location& location = location_of(access, in_memory);
  const std::uint32_t ways = may_be_stale && order != Order::seq_cst ? readable_stores(location, observer) : 1;
  Store& store = location.at(scheduler->choose(access.self, Strategy::Question::which_store, ways));
  if (&store != &location.latest() && scheduler->is_traced_for_story())
    scheduler->host.take_note(Note::Kind::stale_load).values = {static_cast<std::uint64_t>(store.value),
                                                                static_cast<std::uint64_t>(in_memory)};
  if (&store != &location.latest()) scheduler->outcome.order += scramble(store.number, access.self.steps);
  if (read_from(store, observer, order)) {
    observer.rereads = 0;
    observer.rereads_in_a_spin = Observer{}.rereads_in_a_spin;
  } else {
    ++observer.rereads;
  }
  check(access, Touch::atomic_read);
  return store.value;
}

void model_store(const AtomicAccess& access, Value in_memory, Value value, Order order) noexcept {
  check(access, Touch::atomic_write);
  add_store(location_of(access, in_memory), *access.self.observer, value, order);
  access.self.observer->rereads = 0;
}

void model_update(const AtomicAccess& access, Value in_memory, Value value, Order order) noexcept {
  Observer& observer = *access.self.observer;
  Location& location = location_of(access, in_memory);
  Store& read = location.latest();
  read_from(read, observer, order);
  check(access, Touch::atomic_write);
  // It continues the release sequence of the store that it read.
  add_store(location, observer, value, order).released.join(read.released);
  observer.rereads = value == in_memory ? observer.rereads + 1 : 0;
}

void model_fence(Observer& observer, Order order) noexcept {
  if (acquires(order)) observer.known.join(observer.for_acquire_fence);
  if (order == Order::seq_cst) see_all_stores(observer);
  if (releases(order)) observer.release_to(observer.at_release_fence);
}

void see_all_stores(Observer& observer) noexcept { observer.known.fenced_stores = stores_made; }

}  // namespace ringside::hunt
