#pragma once

#include "hunt/budget.hpp"
#include "hunt/options.hpp"
#include "hunt/standard_input.hpp"

namespace ringside::hunt {

/// Runs the command once with no hunt, and throws its output away. False if it fails, or has not ended in ten seconds.
bool passes_unhunted(const CommandLine& command, const StandardInput& input, const Budget& budget);

}  // namespace ringside::hunt
