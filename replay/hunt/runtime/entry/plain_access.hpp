#pragma once

#include <utility>

#include "hunt/runtime/entry/hook.hpp"
#include "hunt/runtime/memory/races.hpp"
#include "interpose/own_code.hpp"

namespace ringside::hunt {

/// The running thread, if its accesses are being checked.
inline Task* observed() noexcept { return current != nullptr && current->observer != nullptr ? scheduled() : nullptr; }

/// An access that is not atomic. It is a step if it is known to race.
inline void access_plainly(const void* pointer, std::size_t size, Touch touch, Caller caller) {
  // A loop may be spinning on a non-atomic variable, so it must yield now and then.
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

/// Whether the accesses of a C library call are checked. The runtime's own calls are not, and format 1 checked only
/// memcpy, memmove and memset.
inline bool is_checked(Caller caller) noexcept {
  return !interpose::is_own_code(caller.return_address()) && observed() != nullptr && !is_first_format();
}

/// Checks an access that the C library makes for its caller. The caller need not be instrumented.
inline void access_for_caller(const volatile void* pointer, std::size_t size, Touch touch, Caller caller) {
  Observer& observer = *current->observer;
  const std::uintptr_t latest_code = observer.latest_code;
  access_plainly(const_cast<const void*>(pointer), size, touch, caller);
  observer.latest_code = latest_code;
}

inline void access_by_library(const volatile void* pointer, std::size_t size, Touch touch, Caller caller) {
  if (is_checked(caller)) access_for_caller(pointer, size, touch, caller);
}

/// For a hook that is inside the runtime. A call on a lock or the like counts as a read of the object, so that it races
/// with the object's destruction, and with a free of its memory.
inline void check_use_of(Task& self, const volatile void* object, Caller caller) noexcept {
  if (self.observer != nullptr && !is_first_format())
    check_access(self, address_of(object), 1, Touch::atomic_read, caller.return_address());
}

inline void acquire(const volatile void* object) noexcept {
  if (Task* const self = observed()) observe_acquire(*self, object);
}

inline void release(const volatile void* object) noexcept {
  if (Task* const self = observed()) observe_release(*self, object);
}

}  // namespace ringside::hunt
