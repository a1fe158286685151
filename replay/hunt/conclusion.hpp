// What is said at the end of a hunt, be it of one command or of each test in a suite.
#pragma once

#include <string>
#include <vector>

#include "hunt/search/examination.hpp"
#include "support/json_writer.hpp"

namespace ringside::hunt {

/// What the runs could not show.
std::vector<std::string> blind_spots(const HuntOptions& options, const Campaign& campaign);
/// Why a search with no failure has not passed either: no run ended, or one that was cut off may never end.
std::optional<std::string> why_no_verdict(const HuntOptions& options, const Campaign& campaign);

/// Whether it is flaky, and how far it was shrunk.
std::string reproducibility_of(const Failure& failure);
/// The part that is worth showing.
std::string_view end_of_output(std::string_view output);
std::string rerun_command(const std::string& path, const CommandLine& command);
void write_failure_members(const Failure& failure, support::JsonWriter& json);

/// A caller must not take a hunt that was interrupted for one that passed, so the process then ends by that signal.
void end_if_interrupted();

}  // namespace ringside::hunt
