// The program's signals, and those that the runtime needs for itself.
//
// SIGSEGV comes when the program reads the cycle counter, which the runtime has the kernel trap, so that it can answer
// from the simulated clock. The watchdog uses glibc's cancellation signal, which no program can block or handle.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <optional>

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

inline constexpr int kWatchdogSignal = 32;
/// All but glibc's signal for setuid and the like, which waits until every thread has handled it.
inline constexpr SignalBits kParkedMask = ~bit_of(33);

using Handler = void (*)(int, siginfo_t*, void*);

bool has_address_sanitizer() noexcept;
/// For a new process.
void install_handlers() noexcept;
/// glibc replaces the handler at the first pthread_cancel.
void reclaim_watchdog_signal() noexcept;
/// For the calling thread, and the threads and processes that it starts. It must be off across exec.
void trap_cycle_counter(bool is_on) noexcept;

SignalBits with_own_signals_open(SignalBits mask) noexcept;
/// sigaction, as the program should see it.
int change_action(int signal, const struct sigaction* action, struct sigaction* before) noexcept;

SignalBits pending_signals() noexcept;
/// What opening this mask would do to a call that is blocked. Nothing, when no signal would arrive.
std::optional<Woken> effect_of_pending_signals(SignalBits mask) noexcept;

}  // namespace ringside::hunt
