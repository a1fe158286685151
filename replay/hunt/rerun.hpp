#pragma once

#include "hunt/options.hpp"
#include "hunt/saved_run.hpp"

namespace ringside::hunt {

/// Runs the command under the saved schedule, and returns whether it passed.
/// Throws std::runtime_error when the program cannot be controlled.
bool rerun(const SavedRun& saved, const RerunOptions& options);

}  // namespace ringside::hunt
