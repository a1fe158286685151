#include "hunt/runtime/memory/observer.hpp"

#include <utility>

#include "hunt/runtime/memory/arena.hpp"
#include "hunt/runtime/memory/atomics.hpp"
#include "hunt/runtime/memory/shadow.hpp"

namespace ringside::hunt {
namespace {

/// Up to this many threads get a slot of their own. A vector clock has an entry per slot, so later threads reuse slots.
constexpr std::uint32_t kMostUnsharedSlots = 128;

struct SlotUse {
  bool is_taken;
  std::uint32_t last_time;  ///< The final time of the last thread that had this slot.
};

constinit List<SlotUse, kMaxThreads> slots{};
constinit std::array<VectorClock, 256> channels{};

// A thread that reuses a slot continues from the old thread's last time, so whoever synchronises with the new thread
// seems to have synchronised with all of the old one. That is exact when the old thread's exit happens before the new
// thread's creation. Otherwise it can hide a race, but it never causes a false positive.
ClockSlot take_slot(const VectorClock& known) noexcept {
  const auto first_free = [&](bool must_be_known) {
    std::uint32_t slot = 0;
    while (slot < slots.size && (slots.items[slot].is_taken ||
                                 (must_be_known && known[static_cast<ClockSlot>(slot)] < slots.items[slot].last_time)))
      ++slot;
    return slot;
  };
  std::uint32_t slot = first_free(true);
  if (slot == slots.size && slots.size >= kMostUnsharedSlots) slot = first_free(false);
  if (slot == slots.size) slots.push({});
  slots.items[slot].is_taken = true;
  return static_cast<ClockSlot>(slot);
}

Observer* new_observer(Observer* parent) noexcept {
  Observer* const observer = arena::make<Observer>();
  if (parent != nullptr) parent->release_to(observer->known);
  observer->slot = take_slot(observer->known);
  observer->known.set(observer->slot, slots.items[raw(observer->slot)].last_time + 1);
  return observer;
}

}  // namespace

bool is_observing() noexcept { return slots.size != 0; }

void start_observing(const ObservedThread& self) noexcept {
  if (is_observing()) return;
  scheduler->outcome.is_instrumented = true;
  scheduler->roster.for_each<ObservedThread>([&](ObservedThread& thread) {
    if (thread.address_space == self.address_space) thread.observer = new_observer(nullptr);
  });
}

void acquire_from(Observer& observer, const volatile void* object) noexcept {
  observer.known.join(location_at(address_of(object), 1).latest().released);
}

void release_to(Observer& observer, const volatile void* object) noexcept {
  observer.release_to(location_at(address_of(object), 1).latest().released);
  observer.rereads = 0;
}

void observe_library_store(ObservedThread& self, const volatile void* address, std::uint8_t value) noexcept {
  if (sharing::is_tracked) sharing::release(self, address_of(address));
  if (self.observer == nullptr) return;
  Location& location = location_at(address_of(address), 1);
  location.restart(value);
  self.observer->release_to(location.latest().released);
}

void observe_spawn(ObservedThread& parent, ObservedThread& child) noexcept {
  if (parent.observer != nullptr) child.observer = new_observer(parent.observer);
}

void observe_end(ObservedThread& self, const volatile void* handle) noexcept {
  if (sharing::is_tracked) sharing::release(self, address_of(handle));
  Observer* const observer = std::exchange(self.observer, nullptr);
  if (observer == nullptr) return;
  if (observer->unfinished_once != nullptr) release_to(*observer, observer->unfinished_once);
  slots.items[raw(observer->slot)] = {false, observer->now().time};
  release_to(*observer, handle);
  for (VectorClock* const clock : {&observer->known, &observer->at_release_fence, &observer->for_acquire_fence})
    clock->dispose();
  arena::free(observer, sizeof *observer);
}

// The parent's other threads are not in this process, so nothing that they did can race here.
void observe_fork(ObservedThread& child) noexcept {
  if (child.observer == nullptr) return;
  for (std::uint32_t slot = 0; slot < slots.size; ++slot) {
    if (static_cast<ClockSlot>(slot) != child.observer->slot)
      child.observer->known.set(static_cast<ClockSlot>(slot), ~std::uint32_t{0});
    slots.items[slot].is_taken = true;
  }
}

void observe_system_call(ObservedThread& self) noexcept {
  if (self.observer != nullptr) see_all_stores(*self.observer);
}

void observe_barrier_on_all_threads(const ObservedThread& self) noexcept {
  scheduler->roster.for_each<ObservedThread>([&](ObservedThread& thread) {
    if (thread.address_space == self.address_space) observe_system_call(thread);
  });
}

void observe_output(ObservedThread& self, Channel channel) noexcept {
  if (self.observer != nullptr) self.observer->release_to(channels[raw(channel)]);
  if (sharing::is_tracked) sharing::release(self, address_of(&channels[raw(channel)]));
}

void observe_input(ObservedThread& self, Channel channel) noexcept {
  if (self.observer != nullptr) self.observer->known.join(channels[raw(channel)]);
  if (sharing::is_tracked) sharing::acquire(self, address_of(&channels[raw(channel)]));
}

}  // namespace ringside::hunt
