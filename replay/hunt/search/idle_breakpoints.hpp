#pragma once

#include "hunt/run_result.hpp"

namespace ringside::hunt {

/// The schedule without the breakpoints at which no turn ends, and with its steps renumbered. `traced` is a run of it
/// with landmarks.
Schedule without_idle_breakpoints(Schedule schedule, const RunResult& traced);

}  // namespace ringside::hunt
