// Threads that wait for each other in a circle, while others still run.
#pragma once

#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

void share_lock_cycles(SharedSpace& space) noexcept;

/// The thread is about to block like this, on a lock or in a join.
void look_for_cycle(Task& self, const Wait& wait) noexcept;
/// Ends the run if a cycle is there and nothing will end it. That is so when the thread's process is about to exit.
void judge_cycle(bool is_exiting) noexcept;
/// From now on a signal handler or a cancellation may end any wait.
void expect_broken_waits() noexcept;

}  // namespace ringside::hunt
