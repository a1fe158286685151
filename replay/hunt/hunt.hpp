#pragma once

#include "hunt/options.hpp"

namespace ringside::hunt {

/// Searches, and shrinks, saves and tells the first failure. Returns whether every run passed.
/// Throws std::runtime_error when the program cannot be controlled.
bool hunt(const HuntOptions& options);

}  // namespace ringside::hunt
