// What is reported at the end of a hunt, whether of one command or of each test in a suite.
#pragma once

#include <string>
#include <vector>

#include "hunt/search/examination.hpp"
#include "support/json_writer.hpp"

namespace ringside::hunt {

/// What the runs could not show.
std::vector<std::string> blind_spots(const HuntOptions& options, const Campaign& campaign);
/// Why a search that found no failure is not a pass either: no run ended, or a run that was cut off may be a hang.
std::optional<std::string> why_no_verdict(const HuntOptions& options, const Campaign& campaign);

/// A sentence that says whether the failure is flaky, and how far it was shrunk.
std::string reproducibility_of(const Failure& failure);
/// The last lines of the output, which are the ones worth showing.
std::string_view end_of_output(std::string_view output);
std::string rerun_command(const std::string& path, const CommandLine& command);
void write_failure_members(const Failure& failure, support::JsonWriter& json);

/// If a signal interrupted the hunt, ends the process by that signal,
/// so that the caller does not mistake it for a pass.
void end_if_interrupted();

}  // namespace ringside::hunt
