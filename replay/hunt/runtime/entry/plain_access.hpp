#pragma once

#include <utility>

#include "hunt/runtime/entry/hook.hpp"
#include "hunt/runtime/memory/races.hpp"

namespace ringside::hunt {

/// The running thread, if its accesses are being checked.
inline Task* observed() noexcept { return current != nullptr && current->observer != nullptr ? scheduled() : nullptr; }

/// An access that is not atomic. It is a step if it is known to race.
inline void access_plainly(const void* pointer, std::size_t size, Touch touch, Caller caller) {
  // A loop may be waiting for a variable that it races on.
  constexpr std::uint32_t kMostAccessesInAStep = 20'000;
  Task* const self = observed();
  if (self == nullptr) return;
  set_inside(*self, true);
  Observer& observer = *self->observer;
  const std::uintptr_t code = observer.latest_code = caller.return_address();
  if (std::exchange(observer.latest_step, self->steps) != self->steps) observer.accesses_since_step = 0;
  if (is_known_to_race(code)) {
    step(*self, touch == Touch::read ? Operation::read : Operation::write, pointer, caller);
  } else if (++observer.accesses_since_step == kMostAccessesInAStep) {
    scheduler->outcome.effort += kMostAccessesInAStep / 64;
    step(*self, Operation::compute, nullptr, caller, true);
  }
  check_access(*self, address_of(pointer), size, touch, code);
  leave(*self);
}

}  // namespace ringside::hunt
