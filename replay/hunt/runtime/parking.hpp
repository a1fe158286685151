// Passing the baton between real threads, and asking parked ones for what only they can tell.
#pragma once

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

/// Until leave_scheduler(). A handler on a parked thread would run beside the thread that has the baton.
void block_signals(Thread& self) noexcept;

void hand_over(Thread& next) noexcept;
/// Obeys commands until the baton comes.
void park(Thread& self) noexcept;
void hand_over_and_park(Thread& self, Thread& next) noexcept;

/// Has the thread carry out `probe` or `describe`, and returns its answer. If its process has died, a probe says
/// yes, so that the thread gets the baton and the watchdog buries it.
bool ask(Thread& thread, Command command) noexcept;

/// This thread is about to end. The next thread of its process to run waits for that, since the C library has yet to
/// take back its stack and its heap caches, and addresses would differ from run to run.
void announce_own_end() noexcept;
void find_thread_id_offset() noexcept;

}  // namespace ringside::hunt
