#pragma once

#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>

#include "check/replay.hpp"

namespace ringside::report {

/// What a person wants to know of a replay. Each ranking, and each kind of finding, shows at most `top` rows.
void write_summary(const check::Replay& replay, std::string_view file, std::size_t top, std::ostream& output);

/// The part of the summary about a fixture's ring, tick and spin steps.
void write_script_results(const check::Replay& replay, std::size_t top, std::ostream& output);

/// Sentences on what the log does not show.
std::vector<std::string> caveats_of(const analysis::Analysis& analysis);

/// Such as "6 expectations met, 1 finding".
std::string verdict_of(const check::Replay& replay);

}  // namespace ringside::report
