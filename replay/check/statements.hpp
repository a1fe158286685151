// A replay's result in the words of `expect` lines. Line numbers stay out, so that editing a comment changes nothing.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/replay.hpp"

namespace ringside::check {

std::vector<log::Statement> statements_of(const Replay& replay);

/// Answers an `owner`, `state`, `between` or `next` query about a lock. Empty if the subject is no such query, or names
/// an unknown lock or thread.
std::optional<log::Statement> answer_query(const analysis::Analysis& analysis, const std::vector<std::string>& subject);

std::string_view name_of(LockState state) noexcept;

}  // namespace ringside::check
