#pragma once

#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::analysis {

/// Finds each group of threads that wait for one another at the end of the log, and gives a shortest cycle through
/// the group's first thread. Only the threads and locks of the steps are filled in.
std::vector<Cycle> find_deadlocks(const Analysis& analysis);

}  // namespace ringside::analysis
