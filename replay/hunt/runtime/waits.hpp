// Blocked threads, what wakes them, and the passing of simulated time.
#pragma once

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

/// A context switch or a timer takes about as long as this many steps.
inline constexpr std::uint64_t kSwitchEffort = 64;

void begin_wait(Thread& thread, const Wait& wait) noexcept;
void end_wait(Thread& thread, Woken woken) noexcept;

/// Returns how many threads of this process it woke, oldest first. With `chooser`, which one wakes is a choice.
int wake(const volatile void* object, int count, Thread* chooser = nullptr, std::uint32_t bitset = ~0U) noexcept;
inline void wake_all(const volatile void* object) noexcept { wake(object, kMaxThreads); }
/// When a thread ends, the kernel frees the robust mutexes that it held.
void wake_robust_waiters() noexcept;

/// Ends the waits whose time has come, and those for which the kernel now has something.
void end_due_waits() noexcept;
/// Lets time pass until some thread can run. Ends the run if none ever will.
void await_a_runnable_thread() noexcept;

/// The blocked thread with the earliest deadline, if runnable threads may still be delayed until then.
Thread* short_sleeper() noexcept;
bool may_delay_until(SimulatedTime deadline) noexcept;
void delay_others_until(SimulatedTime deadline) noexcept;

/// Whether threads have been busy for so long that they may only be waiting for time to pass.
bool is_long_busy() noexcept;
void hurry_if_long_busy() noexcept;

}  // namespace ringside::hunt
