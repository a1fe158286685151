#pragma once

#include "check/replay.hpp"

namespace ringside::check {

/// Fills in the timelines and their costs, with the findings and failures of single locks. It needs the schedule.
/// Locks are spread over the workers, and the result does not depend on how.
void replay_locks(Replay& result, const support::Progress& progress);

}  // namespace ringside::check
