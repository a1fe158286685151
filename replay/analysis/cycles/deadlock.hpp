#pragma once

#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::analysis {

/// Finds each group of threads that wait for one another at the end of the log, and gives a shortest cycle through
/// the group's first thread. Then it finds the waits for a holder that is gone, or that sleeps for good. The steps
/// lack their lock events.
std::vector<Cycle> find_deadlocks(Analysis& analysis);

}  // namespace ringside::analysis
