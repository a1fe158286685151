#pragma once

#include "hunt/options.hpp"
#include "hunt/saved_run.hpp"

namespace ringside::hunt {

/// Searches for a failure, then shrinks, saves and reports it. Returns whether every run passed. Throws
/// std::runtime_error when the program cannot be controlled, or never reaches the functions of the failure `from`.
bool hunt(const HuntOptions& options, const std::optional<SavedRun>& from);

}  // namespace ringside::hunt
