#pragma once

#include "analysis/analysis.hpp"

namespace ringside::analysis {

/// Fills in the timelines and their costs, with the findings of single locks. It needs the schedule.
/// Locks are spread over the workers, and the result does not depend on how.
void build_timelines(Analysis& result, const support::Progress& progress, Observer* observer);

}  // namespace ringside::analysis
