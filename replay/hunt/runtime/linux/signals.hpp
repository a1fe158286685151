// The program's signal handlers and masks.
//
// Signals are real, and the kernel chooses which thread gets each. But a program's handler may run only on the thread
// that has the baton, and not inside the runtime. So the runtime installs one handler in place of all the program's. On
// a thread that is inside the runtime, that handler *defers* the signal: it makes the signal pending again, and blocks
// it until the thread returns to the program.
//
// The runtime needs two signals itself, so those are never really blocked: SIGSYS for system calls, and SIGSEGV for
// breakpoints, reads of the cycle counter and the watchdog.
#pragma once

#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

inline constexpr SignalBits kOwnSignals = bit_of(SIGSYS) | bit_of(SIGSEGV);

/// For a new program. `handler` gets every signal that has a handler, and passes the program's to deliver_signal().
void install_handlers(Task& self, interpose::SignalHandler handler) noexcept;
void deliver_signal(int signal, siginfo_t& details, ucontext_t& context);

/// rt_sigaction, as the program should see it.
long swap_action(Task& self, int signal, const interpose::SignalAction* wanted,
                 interpose::SignalAction& before) noexcept;
/// Takes the runtime's own signals out of a mask that the program sets, and returns the rest.
SignalBits hide_own_signals(Task& self, SignalBits mask) noexcept;

/// Leaves the runtime so that the deferred handlers run, and then enters it again.
void run_deferred_handlers_now(Task& self);
inline void run_deferred_handlers(Task& self) {
  if (self.deferred_signals.load(std::memory_order_relaxed) != 0) run_deferred_handlers_now(self);
}
bool do_deferred_handlers_restart(const Task& self) noexcept;

/// Goes back to the program from a hook.
inline void leave(Task& self) {
  set_inside(self, false);
  if (self.deferred_signals.load(std::memory_order_relaxed) != 0)
    interpose::change_signal_mask(SIG_UNBLOCK, self.deferred_signals.exchange(0));
}

/// Goes back from a trap. The return from that signal restores the program's mask.
inline void leave_trap(Task& self) noexcept {
  self.deferred_signals.store(0, std::memory_order_relaxed);
  set_inside(self, false);
}

/// Applies to the calling thread, and to the threads and processes that it starts. It must be off across exec.
void trap_cycle_counter(bool is_on) noexcept;

}  // namespace ringside::hunt

/// The kernel returns from a handler through this. Unwinders know a signal frame by its bytes, and gdb by its name.
extern "C" [[gnu::visibility("hidden")]] void return_from_signal() asm("__restore_rt");
