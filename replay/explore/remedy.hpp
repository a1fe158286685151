// Looks for one memory order that mends a failure when it is made stronger.
#pragma once

#include <string>

#include "explore/run/execution.hpp"
#include "log/schedule_file.hpp"

namespace ringside::explorer {

/// A line that names the order, or says that there is none. Empty when no order could have stopped the failure. It runs
/// the schedule with each order made stronger, and then searches with each one that rules the schedule out.
std::string find_remedy(Execution& execution, Subject subject, ExploreOptions options,
                        const log::ScheduleFile& failing);

}  // namespace ringside::explorer
