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

/// All that a comparison needs of a replay, so that only one is in memory at a time.
struct RunFigures {
  /// Keeps the scopes that match one of the patterns, or all when there is none.
  RunFigures(const analysis::Analysis& analysis, std::span<const std::string> scope_patterns);

  struct Row {
    void add_lock(const Row& other) noexcept;

    Duration time{};  ///< Lost to a lock, or spent in a scope.
    std::uint64_t count = 0;
    std::uint64_t contended = 0;
    /// Of a lock's contended waits. Where several families come under one name, the greatest of theirs.
    Duration median{};
    Duration p99{};
    Duration longest{};
    Duration longest_begun{};           ///< Of a scope, with the instances that never ended.
    std::vector<Duration> quantiles{};  ///< Of a scope's instances.
  };

  Duration length{};
  /// Where a thread's events were dropped. What a flight recorder lacks at its two ends is not counted.
  std::uint64_t gaps = 0;
  /// Summed under their names without line numbers and `#2`, which an edit or another run changes.
  std::map<std::string, Row> locks;
  std::map<std::string, Row> scopes;
  std::map<std::string_view, std::uint64_t> findings;
};

/// Sums the locks that only one run has under their names without `+0x1a`, which a rebuild changes.
void join_moved_locks(RunFigures& before, RunFigures& after);

/// Such as "+20%".
std::string change(Duration before, Duration after);

void write_comparison(const RunFigures& before, const RunFigures& after, std::size_t top, std::ostream& output);
void write_json_comparison(const RunFigures& before, const RunFigures& after, std::ostream& output);

}  // namespace ringside::report
