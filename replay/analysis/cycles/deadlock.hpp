#pragma once

#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::analysis {

/// A shortest cycle through the first thread of each group that wait for one another at the end.
/// The steps have their threads and locks only.
std::vector<Cycle> find_deadlocks(const Analysis& analysis);

}  // namespace ringside::analysis
