// The scheduler's Host on Linux. Its main job is to find out which waits are over.
#pragma once

#include "hunt/runtime/linux/baton.hpp"

namespace ringside::hunt {

/// Locates each component's shared state in the region. Call once in each program.
void attach_to(Region& region) noexcept;
/// In the server: clears all state, and admits the first thread.
void prepare_run() noexcept;
/// In the server, when all processes of the run are gone.
void conclude_run() noexcept;
/// In a program that a run has started with exec.
void join_run() noexcept;

/// Must run on the waiting thread itself, since some signals are pending for that thread alone.
bool is_wait_over(Task& self) noexcept;
/// The watchdog has found that this task, or its whole process, has ended or stopped.
void account_for(Task& task, Answer loss) noexcept;

/// A signal has been sent, or a process has ended. The kernel chooses which thread gets the signal, so all threads are
/// asked before the next step.
void expect_signal() noexcept;
/// Like expect_signal(), but asks at once.
/// `target` is the only thread that can have got the signal, or null if unknown.
void settle_signals(Task* target) noexcept;
/// From now on the kernel may send a signal after any call, as it does for O_ASYNC and for terminals.
void expect_signals_at_any_time() noexcept;
/// May be called without the baton.
void note_deferred_signal() noexcept;

}  // namespace ringside::hunt
