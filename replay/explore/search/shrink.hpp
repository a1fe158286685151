#pragma once

#include "explore/run/execution.hpp"

namespace ringside::explorer {

/// Takes the execution's failure, and gives a plan for the same one that is as easy to read as we can make it: only the
/// steps that it rests on, few changes of thread, and no stale read that a different order would explain.
Plan shrink_failure(Execution& execution);

}  // namespace ringside::explorer
