// How many executions an exhaustive search has in all, by stochastic enumeration (Rubinstein, 2013).
//
// It goes down the tree of branches a level at a time, running only a random sample of each level. Each branch in the
// sample stands for its share of those left out.
#pragma once

#include <cstdint>
#include <optional>

#include "explore/run/execution.hpp"

namespace ringside::explorer {

/// It runs the body in a forked process, so nothing in this one changes. `width` is the size of the sample. Empty if
/// the executions are too long for that.
std::optional<double> estimate_executions(Execution& execution, std::size_t width);

}  // namespace ringside::explorer
