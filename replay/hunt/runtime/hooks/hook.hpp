// What the hooks share. Each stands in for a function of the C library, and calls that when its thread is not
// scheduled.
//
// A hook lets the real function do all that does not block. A lock, say, is tried for real, and only the waiting is
// the scheduler's. So recursive, robust and shared locks behave as they do without the hunt.
#pragma once

#include <cerrno>
#include <cstdlib>

#include "hunt/runtime/hooks/real.hpp"
#include "hunt/runtime/memory/observer.hpp"
#include "hunt/runtime/scheduler.hpp"
#include "hunt/runtime/timers.hpp"
#include "hunt/runtime/waits.hpp"

#define RINGSIDE_HOOK extern "C" [[gnu::visibility("default")]]

// NOLINTBEGIN(bugprone-macro-parentheses)
/// A hook whose work is one expression, which can use `self` and `caller`.
#define RINGSIDE_SCHEDULED(Result, name, parameters, arguments, ...)       \
  RINGSIDE_HOOK Result name parameters {                                   \
    Thread* const scheduled_thread = scheduled();                          \
    if (scheduled_thread == nullptr) return RINGSIDE_REAL(name) arguments; \
    [[maybe_unused]] Thread& self = *scheduled_thread;                     \
    [[maybe_unused]] const Caller caller = RINGSIDE_CALLER;                \
    return __VA_ARGS__;                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace ringside::hunt {

/// For a call that reports by errno. `error` is 0 for success.
inline int by_errno(int error) noexcept {
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

/// For a cancellation point that has nothing to undo.
inline Woken block_cancellably(Thread& self, Wait wait) {
  wait.is_cancellable = true;
  pthread_testcancel();
  const Woken woken = block(self, wait);
  pthread_testcancel();
  return woken;
}

/// For the variants of calls that _FORTIFY_SOURCE makes.
inline std::size_t checked_size(std::size_t size, std::size_t room) noexcept {
  if (size > room) std::abort();
  return size;
}

inline bool ran_a_handler(Woken woken) noexcept { return woken == Woken::interrupted || woken == Woken::restarted; }

// In thread_hooks.cpp.
void set_up_thread_ends() noexcept;
void watch_own_end() noexcept;
bool has_started_a_thread() noexcept;

// In lock_hooks.cpp. Neither is a step.
int obtain_mutex(Thread& self, pthread_mutex_t* mutex, SimulatedTime deadline);
int release_mutex(Thread& self, pthread_mutex_t* mutex) noexcept;

/// In chance_hooks.cpp.
long fill_randomly(Thread& self, void* buffer, std::size_t size) noexcept;

}  // namespace ringside::hunt
