#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "check/replay.hpp"

namespace ringside::check {

/// Adds a failure for each expected figure that the replay did not give. Figures left out are not compared.
void check_expectations(const Replay& replay, std::vector<Failure>& failures);

/// The log's own text with its expectations rewritten from the replay. Each stays on its line, new ones go at the end,
/// and comments, spacing and line endings are kept.
std::string with_updated_expectations(std::string_view text, const Replay& replay);

/// The log's own text without the expectations that were met, so that it shows what went wrong and nothing else.
std::string without_met_expectations(const std::string& text, const Replay& replay);

}  // namespace ringside::check
