#pragma once

#include "analysis/analysis.hpp"

namespace ringside::analysis {

/// Fills in the events and source sites of each cycle's steps, so that a finding can point at them. The first
/// `deadlocks` cycles are deadlocks, whose steps describe the end of the log.
void locate_step_events(Analysis& analysis, std::size_t deadlocks);

}  // namespace ringside::analysis
