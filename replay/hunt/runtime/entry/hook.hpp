// What the hooks share. A hook interposes a function of the C library, and just calls the real function when its thread
// is not scheduled. There are hooks only for functions that make no system call, and as short cuts to the system-call
// table that avoid a trap.
//
// A hook lets the real function do everything that does not block. For example, it really tries a lock, and only the
// waiting happens in the scheduler. So recursive, robust and shared locks behave as they do without the hunt.
#pragma once

#include <cerrno>

#include "hunt/runtime/entry/real.hpp"
#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/signals.hpp"

#define RINGSIDE_HOOK extern "C" [[gnu::visibility("default")]]

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Defines a hook whose body is one expression.
/// The expression runs inside the runtime, and can use `self` and `caller`.
#define RINGSIDE_SCHEDULED(Result, name, parameters, arguments, ...)     \
  RINGSIDE_HOOK Result name parameters {                                 \
    Task* const scheduled_task = scheduled();                            \
    if (scheduled_task == nullptr) return RINGSIDE_REAL(name) arguments; \
    [[maybe_unused]] Task& self = *scheduled_task;                       \
    [[maybe_unused]] const Caller caller = RINGSIDE_CALLER;              \
    set_inside(self, true);                                              \
    const auto hooks_result = (__VA_ARGS__);                             \
    leave(*current);                                                     \
    return static_cast<Result>(hooks_result);                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace ringside::hunt {

// Wrappers of the scheduler's functions, for a thread that is inside the runtime. Signal handlers may run in them.
inline void step(Task& self, Operation operation, const volatile void* object, Caller caller, bool gives_way = false) {
  scheduler->step(self, operation, address_of(object), caller, gives_way);
  run_deferred_handlers(self);
}

/// A step after a call that can unblock other threads, so that they can run before the caller's next code.
inline void proceed(Task& self, Caller caller) { step(self, Operation::proceed, nullptr, caller); }

inline Woken block(Task& self, Wait wait) {
  wait.deadline = unless_endless(wait.deadline);
  const Woken woken = scheduler->block(self, wait);
  run_deferred_handlers(self);
  return woken;
}

inline void wake_all(Task& self, const volatile void* object) noexcept { scheduler->wake(self, {object}); }

/// Leaves the runtime around a real function that may run the program's code,
/// or make a system call that must be trapped.
template <typename Work>
int call_outside(Task& self, Work work) {
  leave(self);
  const int result = work();
  set_inside(*current, true);
  return result;
}

/// Like call_outside(), when the hook has already taken the step for system call `number`.
template <typename Work>
int call_announced(Task& self, std::uint16_t number, Work work) {
  self.announced_call = number;
  const int result = call_outside(self, work);
  current->announced_call.reset();
  return result;
}

inline void act_on_cancellation(Task& self) {
  call_outside(self, [] { return pthread_testcancel(), 0; });
}

/// For a call that reports by errno. `error` is 0 for success.
inline int by_errno(int error) noexcept {
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

/// The deadline of a timed wait, as the pthread functions take it.
struct TimeLimit {
  [[nodiscard]] bool has_valid_clock() const noexcept { return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC; }
  [[nodiscard]] bool is_valid() const noexcept { return has_valid_clock() && has_valid_nanoseconds(end); }
  [[nodiscard]] SimulatedTime deadline() const noexcept { return end == nullptr ? kNever : deadline_at(clock, end); }

  const timespec* end = nullptr;
  clockid_t clock = CLOCK_REALTIME;
};

// In lock_hooks.cpp. Neither is a step.
int obtain_mutex(Task& self, pthread_mutex_t* mutex, SimulatedTime deadline);
int release_mutex(Task& self, pthread_mutex_t* mutex) noexcept;

}  // namespace ringside::hunt
