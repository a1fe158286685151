// How a process stays in the run across execve.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

/// Attaches the region, and saves the hunt's environment variables for the programs that this one starts.
/// Null if this program is not hunted.
Region* find_region(char* const* environment) noexcept;
/// Makes the call while the region is not mapped. All signals must be blocked.
long without_region(const SystemCall& call) noexcept;
/// For a program that a run has started with exec. Returns once its thread has the baton.
void arrive_after_exec(interpose::SignalHandler handler) noexcept;

long replace_program(Call& call);

}  // namespace ringside::hunt
