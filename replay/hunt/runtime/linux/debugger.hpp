// The runtime's side of `rerun --gdb`. The debugger attaches from outside, so the run is the same as without it.
#pragma once

#include "hunt/runtime/linux/shared_space.hpp"

namespace ringside::hunt {

void share_programs(SharedSpace& space) noexcept;
/// After each fork and exec. Waits for the debugger if this is the program that it is meant for.
void begin_program() noexcept;
/// If the run fails, this is the program to debug.
void blame_own_program() noexcept;
/// Does nothing in a program that has no debugger.
void stop_in_debugger() noexcept;
/// The same, but only once the thread unblocks its signals.
void alert_debugger() noexcept;

}  // namespace ringside::hunt
