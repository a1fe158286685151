// Looks for one memory order that mends a failure when it is made stronger.
#pragma once

#include <string>

#include "explore/run/execution.hpp"
#include "log/schedule_file.hpp"

namespace ringside::explorer {

/// A line that names the order, or says that there is none. Empty when no order could have stopped the failure. It
/// replays the schedule with each order strengthened in turn, and runs a new search for each change that stops the
/// failure.
std::string find_remedy(Execution& execution, Subject subject, ExploreOptions options,
                        const log::ScheduleFile& failing);

}  // namespace ringside::explorer
