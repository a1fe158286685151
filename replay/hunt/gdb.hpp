#pragma once

#include <span>
#include <string>

#include "hunt/search/runner.hpp"

namespace ringside::hunt {

/// Attaches gdb to the given program of the run before any of its code has run, and returns when both have ended.
/// At the failure, the frame of `failed_line` is selected.
RunResult follow_under_gdb(Runner& runner, const Schedule& schedule, Tracing tracing, ProgramNumber program,
                           std::span<const std::string> breakpoints, const std::string& failed_line);

}  // namespace ringside::hunt
