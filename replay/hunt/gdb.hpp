#pragma once

#include <span>
#include <string>

#include "hunt/runner.hpp"

namespace ringside::hunt {

/// Attaches gdb to the given program of the run before any of its code has run, and returns when both have ended.
RunResult follow_under_gdb(Runner& runner, const Schedule& schedule, Tracing tracing, ProgramNumber program,
                           std::span<const std::string> breakpoints);

}  // namespace ringside::hunt
