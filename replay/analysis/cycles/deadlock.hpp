#pragma once

#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::analysis {

/// Finds each group of threads that wait for one another at the end of the log, and gives a shortest cycle through
/// the group's first thread. Then it finds waits for a holder that has exited or sleeps indefinitely. The steps' lock
/// events are left for locate_step_events() to fill in.
std::vector<Cycle> find_deadlocks(Analysis& analysis);

}  // namespace ringside::analysis
