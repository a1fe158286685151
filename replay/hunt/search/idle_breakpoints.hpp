#pragma once

#include "hunt/run_result.hpp"

namespace ringside::hunt {

/// Removes the breakpoints at which no turn ends, and renumbers the steps.
/// `traced` is a run of the schedule that has recorded its landmarks.
Schedule without_idle_breakpoints(Schedule schedule, const RunResult& traced);

}  // namespace ringside::hunt
