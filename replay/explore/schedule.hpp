// Turns an execution into the steps of a schedule file, and runs such steps again.
#pragma once

#include "explore/run/execution.hpp"
#include "log/schedule_file.hpp"

namespace ringside::explorer {

/// The steps of a traced execution, each with a comment that says what it does.
std::vector<log::ScheduleStep> steps_of(const Execution& execution);

/// Runs the steps, and no further. Throws log::InputError, with the line, at one that the body does not allow.
Ending run_schedule(Execution& execution, const log::ScheduleFile& schedule, bool tracing);

/// A file names the racy sites by function and offset, so that it outlasts changes elsewhere in the program.
std::vector<log::RacySite> racy_sites_of(const AcceptedRaces::Sites& sites);
AcceptedRaces::Sites racy_sites_from(const std::vector<log::RacySite>& written);

}  // namespace ringside::explorer
