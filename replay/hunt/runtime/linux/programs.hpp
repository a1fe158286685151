// How a process goes on in the run after execve.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

/// Keeps the hunt's own variables for the programs that this one starts. Null if it is not hunted.
Region* find_region(char* const* environment) noexcept;
/// Makes the call while the region is not mapped. All signals must be blocked.
long without_region(const SystemCall& call) noexcept;
/// In a program that a run has started. Returns when it has the baton.
void arrive_after_exec(interpose::SignalHandler handler) noexcept;

long replace_program(Call& call);

}  // namespace ringside::hunt
