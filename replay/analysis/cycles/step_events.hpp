#pragma once

#include "analysis/analysis.hpp"

namespace ringside::analysis {

/// Fills in the events and source sites of each cycle's steps, so that a finding can point at them.
void locate_step_events(Analysis& analysis);

}  // namespace ringside::analysis
