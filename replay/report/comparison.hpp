// Two runs side by side, for before and after a change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::report {

/// All that a comparison needs from a replay, so that only one replay is in memory at a time.
struct RunFigures {
  /// Keeps the scopes that match one of the patterns, or all when there is none.
  RunFigures(const analysis::Analysis& analysis, std::span<const std::string> scope_patterns);

  struct Row {
    void add_lock(const Row& other) noexcept;

    Duration time{};  ///< Lost to a lock, or spent in a scope.
    std::uint64_t count = 0;
    std::uint64_t contended = 0;
    /// Of a lock's contended waits. If several families share the row's name, each figure is the greatest among them.
    Duration median{};
    Duration p99{};
    Duration longest{};
    Duration longest_begun{};           ///< A scope's longest instance, counting those that never ended.
    std::vector<Duration> quantiles{};  ///< Of a scope's instances.
  };

  Duration length{};
  /// Gaps in the middle of a thread's events. The gaps at the two ends of a flight recording are not counted.
  std::uint64_t gaps = 0;
  /// Keyed by name without the line number or `#2` suffix, since an edit or another run changes those.
  std::map<std::string, Row> locks;
  std::map<std::string, Row> scopes;
  std::map<std::string_view, std::uint64_t> findings;
};

/// A rebuild changes offsets such as `+0x1a` in names.
/// So locks that only one run has are summed under the name without the offset.
void join_moved_locks(RunFigures& before, RunFigures& after);

/// Such as "+20%".
std::string change(Duration before, Duration after);

void write_comparison(const RunFigures& before, const RunFigures& after, std::size_t top, std::ostream& output);
void write_json_comparison(const RunFigures& before, const RunFigures& after, std::ostream& output);

}  // namespace ringside::report
