// Why an instance of a scope was long, in words, for the summary and the page.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::report {

/// The scope's name, short enough for a sentence or a column.
std::string scope_title(const log::Log& log, ScopeId scope);
/// From the first event of the whole log, as --from and --to count.
Duration offset_of(const analysis::Analysis& analysis, Time time);
/// Formats `offset` with enough digits to locate something that lasts `length`.
std::string readable_moment(Duration offset, Duration length);

/// Describes an instance's longest children, lock waits and time off the CPU. `rank` is its index in `scope.longest`.
std::string causes_of(const analysis::Analysis& analysis, const ScopeTotals& scope, std::size_t rank);
/// The scope whose longest instance is furthest above its median. Null when none has ended.
const ScopeTotals* worst_scope(const analysis::Analysis& analysis);
/// A sentence about the longest instance of worst_scope(). Empty if there is none.
std::string worst_instance_story(const analysis::Analysis& analysis);

/// The call tree in pre-order, as pairs of index and depth, with the longest siblings first. Only the `most` longest
/// calls are kept.
std::vector<std::pair<std::uint32_t, std::uint32_t>> calls_in_order(std::span<const ScopeCall> calls, std::size_t most);

}  // namespace ringside::report
