// The runtime's side of `rerun --gdb`. The debugger attaches from outside, so the run is the same as without it.
#pragma once

#include "hunt/runtime/linux/shared_space.hpp"

namespace ringside::hunt {

void share_programs(SharedSpace& space) noexcept;
/// Call after each fork and exec. Waits for the debugger if this is the program to debug.
void begin_program() noexcept;
/// Marks the calling program as the one to debug if the run fails.
void blame_own_program() noexcept;
/// Does nothing in a program that has no debugger.
void stop_in_debugger() noexcept;
/// Like stop_in_debugger(), but the stop comes only once the thread unblocks its signals.
void alert_debugger() noexcept;

}  // namespace ringside::hunt
