// Detects a deadlock among some threads, while other threads still run.
#pragma once

#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

void share_lock_cycles(SharedSpace& space) noexcept;

/// Call when the thread is about to block on a lock or in a join.
void look_for_cycle(Task& self, const Wait& wait) noexcept;
/// Ends the run with a deadlock if there is a cycle that nothing will break. Nothing will if the running thread's
/// process is about to exit.
void judge_cycle(bool is_exiting) noexcept;
/// From now on a signal handler or a cancellation may end any wait.
void expect_broken_waits() noexcept;

}  // namespace ringside::hunt
