#include "hunt/runtime/memory/atomics.hpp"

#include "hunt/runtime/memory/shadow.hpp"

namespace ringside::hunt {
namespace {

/// No processor keeps a store in its store buffer for longer, and a test that sleeps relies on that.
constexpr SimulatedTime kLongestStaleness = std::chrono::microseconds(100);
constexpr std::uint32_t kMostRereads = 1024;

/// Everything that happens before one seq_cst fence, or before any earlier seq_cst fence.
struct FencedPast {
  std::uint64_t fence;  ///< The fence's position among the seq_cst operations.
  VectorClock clock;
};

constinit std::uint64_t stores_made = 0;
constinit std::uint64_t seq_cst_operations = 0;
constinit std::uint64_t fences_made = 0;
constinit std::array<FencedPast, 16> fenced_pasts{};

/// If the fence is no longer remembered, a later fence is used. That only rules out some stale reads.
const VectorClock& past_of(std::uint64_t fence) noexcept {
  std::uint64_t index = fences_made;
  while (index > 0 && fences_made - index + 1 < fenced_pasts.size() &&
         fenced_pasts[(index - 1) % fenced_pasts.size()].fence >= fence)
    --index;
  return fenced_pasts[index % fenced_pasts.size()].clock;
}

void note_seq_cst_use(Store& store, Order order) noexcept {
  if (order == Order::seq_cst) store.first_seq_cst = std::min(store.first_seq_cst, ++seq_cst_operations);
}

constexpr bool acquires(Order order) noexcept { return order != Order::relaxed && order != Order::release; }
constexpr bool releases(Order order) noexcept {
  return order == Order::release || order == Order::acq_rel || order == Order::seq_cst;
}

Location& location_of(const AtomicAccess& access, Value in_memory) noexcept {
  Location& location = location_at(access.address, access.size);
  if (location.latest().value != in_memory) location.restart(in_memory);
  return location;
}

/// How many of the latest stores an operation may read, or place its own store after.
std::uint32_t visible_stores(Location& location, const Observer& observer, Order order) noexcept {
  const std::uint64_t since = order == Order::seq_cst ? seq_cst_operations : observer.known.latest_fence;
  std::uint32_t count = 1;
  for (; count < (is_first_format() ? 4 : Location::kHistory); ++count) {
    const Store& newer = location.at(count - 1);
    if (newer.is_known_to(observer.known) || scheduler->now() - newer.time > kLongestStaleness) break;
    if (since != 0 && (newer.first_seq_cst <= since || newer.is_known_to(past_of(since)))) break;
  }
  return count;
}

/// Returns whether the thread reads this store for the first time.
bool read_from(Store& store, Observer& observer, Order order) noexcept {
  (acquires(order) ? observer.known : observer.for_acquire_fence).join(store.released);
  note_seq_cst_use(store, order);
  return store.add_witness(observer.now());
}

/// Whether a new store may go right after this one. Nothing may come between a read-modify-write and the store that it
/// read. Nor may it follow the oldest store in the history, which the insertion would evict.
bool can_be_followed(Location& location, std::uint32_t age) noexcept {
  return age == 0 || (!location.at(age - 1).is_update && age + 1 < Location::kHistory);
}

template <typename Test>
Predecessor choose_store(const AtomicAccess& access, Location& location, std::uint32_t visible, Test is_possible) {
  List<std::uint32_t, Location::kHistory> ages{};
  for (std::uint32_t age = 0; age < visible; ++age) {
    if (age == 0 || is_possible(age)) ages.push(age);
  }
  const std::uint32_t age = ages.items[scheduler->choose(access.self, Strategy::Question::which_store, ages.size)];
  const Store& store = location.at(age);
  if (age != 0) scheduler->outcome.order += scramble(store.number, access.self.steps);
  if (age != 0 && scheduler->is_traced_for_story())
    scheduler->host.take_note(Note::Kind::stale_load).values = {static_cast<std::uint64_t>(store.value),
                                                                static_cast<std::uint64_t>(location.latest().value)};
  return {location, age, store.value};
}

Store& add_store(const Predecessor& before, Observer& observer, Value value, Order order) noexcept {
  Store& store = before.location.insert(before.age);
  store.is_update = false;
  store.value = value;
  store.number = ++stores_made;
  store.time = scheduler->now();
  store.is_public = false;
  store.first_seq_cst = Store::kNone;
  note_seq_cst_use(store, order);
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
  // A loop that checks a flag and does other work looks like a spin loop too, so the threshold doubles each time.
  observer.rereads_in_a_spin = std::min(observer.rereads_in_a_spin * 2, kMostRereads);
  observer.rereads = 0;
  return true;
}

// Format 1 had stale values only for loads that are not seq_cst.
Predecessor choose_store_to_read(const AtomicAccess& access, Value in_memory, Order order) {
  Location& location = location_of(access, in_memory);
  const bool may_be_stale = order != Order::seq_cst || !is_first_format();
  return choose_store(access, location, may_be_stale ? visible_stores(location, *access.self.observer, order) : 1,
                      [](std::uint32_t /*age*/) { return true; });
}

Predecessor choose_store_to_follow(const AtomicAccess& access, Value in_memory, Order order) {
  Location& location = location_of(access, in_memory);
  return choose_store(access, location, is_first_format() ? 1 : visible_stores(location, *access.self.observer, order),
                      [&](std::uint32_t age) { return can_be_followed(location, age); });
}

Predecessor choose_store_to_compare(const AtomicAccess& access, Value in_memory, Value expected, Order order,
                                    Order failure_order) {
  Location& location = location_of(access, in_memory);
  const std::uint32_t on_success = visible_stores(location, *access.self.observer, order);
  const std::uint32_t on_failure = visible_stores(location, *access.self.observer, failure_order);
  return choose_store(access, location, is_first_format() ? 1 : std::max(on_success, on_failure),
                      [&](std::uint32_t age) {
                        return location.at(age).value == expected ? age < on_success && can_be_followed(location, age)
                                                                  : age < on_failure;
                      });
}

void model_load(const AtomicAccess& access, const Predecessor& read, Order order) noexcept {
  Observer& observer = *access.self.observer;
  if (read_from(read.location.at(read.age), observer, order)) {
    observer.rereads = 0;
    observer.rereads_in_a_spin = Observer{}.rereads_in_a_spin;
  } else {
    ++observer.rereads;
  }
  check(access, Touch::atomic_read);
}

void model_store(const AtomicAccess& access, const Predecessor& before, Value value, Order order) noexcept {
  check(access, Touch::atomic_write);
  add_store(before, *access.self.observer, value, order);
  access.self.observer->rereads = 0;
}

void model_update(const AtomicAccess& access, const Predecessor& read, Value value, Order order) noexcept {
  Observer& observer = *access.self.observer;
  read_from(read.location.at(read.age), observer, order);
  check(access, Touch::atomic_write);
  Store& store = add_store(read, observer, value, order);
  store.is_update = true;
  // A read-modify-write continues the release sequence of the store that it read.
  store.released.join(read.location.at(read.age + 1).released);
  observer.rereads = value == read.value ? observer.rereads + 1 : 0;
}

void model_fence(Observer& observer, Order order) noexcept {
  if (acquires(order)) observer.known.join(observer.for_acquire_fence);
  if (order == Order::seq_cst) {
    const FencedPast& previous = fenced_pasts[fences_made % fenced_pasts.size()];
    FencedPast& own = fenced_pasts[++fences_made % fenced_pasts.size()];
    own.fence = observer.known.latest_fence = ++seq_cst_operations;
    own.clock.join(previous.clock);
    own.clock.join(observer.known);
    if (is_first_format()) see_all_stores(observer);
  }
  if (releases(order)) observer.release_to(observer.at_release_fence);
}

void see_all_stores(Observer& observer) noexcept { observer.known.fenced_stores = stores_made; }

}  // namespace ringside::hunt
