// A replay's result in the words of `expect` lines. Line numbers stay out, so that editing a comment changes nothing.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/replay.hpp"

namespace ringside::check {

std::vector<log::Statement> statements_of(const Replay& replay);

/// For a subject that puts a question to a lock (`owner`, `state`, `between` or `next`), the answer, if its names
/// exist.
std::optional<log::Statement> answer_query(const analysis::Analysis& analysis, const std::vector<std::string>& subject);

std::string_view name_of(LockState state) noexcept;

}  // namespace ringside::check
