#pragma once

#include <array>
#include <cstddef>
#include <queue>
#include <tuple>
#include <vector>

#include "analysis/locks/results.hpp"
#include "analysis/selection.hpp"
#include "log/log.hpp"

namespace ringside::analysis {

/// Saves memory by dropping locks that cannot reach the top `rows` of any table: locks, threads' lost time, or blame.
/// Only a lock that is alone in its family is dropped. Locks finish in no particular order of cost, so few are kept.
class RowFilter {
 public:
  explicit RowFilter(std::size_t rows) noexcept : rows_(rows) {}

  bool leaves_out(const LockResult& lock, const log::Log& log, const Selection& selection);

  RowCounts left_out;

 private:
  /// A lock's largest row in one table, followed by tie-breakers.
  using Rank = std::tuple<Duration, std::tuple<Duration, Duration, Duration>, std::uint32_t>;
  using Best = std::priority_queue<Rank, std::vector<Rank>, std::greater<>>;

  bool admits(Best& best, const Rank& rank) const;

  std::size_t rows_;
  std::array<Best, 3> best_;
};

}  // namespace ringside::analysis
