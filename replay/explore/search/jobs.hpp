// Spreads the rest of an exhaustive search over forked processes.
//
// A *task* is a branch with all that lies below it. The tasks are kept in the order in which one process would run
// them, and a busy job gives its latest branches away when another has nothing to do. The result is that of the tasks
// in that order, up to the first that fails, so it does not depend on the number of jobs. A job sends the plan of each
// run that fails or warns, and the parent runs it again to see that for itself.
#pragma once

#include "explore/search/walk.hpp"

namespace ringside::explorer {

/// Runs the walk's branches, and adds their result to `progress`.
void share_out(Execution& execution, Walk& walk, const Bounds& bounds, Progress& progress);

}  // namespace ringside::explorer
