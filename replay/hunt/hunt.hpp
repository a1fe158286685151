#pragma once

#include "hunt/options.hpp"
#include "hunt/saved_run.hpp"

namespace ringside::hunt {

/// Searches, and shrinks, saves and tells the first failure. Returns whether every run passed.
/// Throws std::runtime_error when the program cannot be controlled, or never comes near the failure `from`.
bool hunt(const HuntOptions& options, const std::optional<SavedRun>& from);

}  // namespace ringside::hunt
