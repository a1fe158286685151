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

/// Tells which locks that are a family of their own can have no row in any table of `rows` rows: not among the locks,
/// nor the threads' losses, nor the blame. Locks end in no order of cost, so few get past it.
class RowFilter {
 public:
  explicit RowFilter(std::size_t rows) noexcept : rows_(rows) {}

  bool leaves_out(const LockResult& lock, const log::Log& log, const Selection& selection);

  RowCounts left_out;

 private:
  /// A lock's greatest row in one table, and then what breaks a tie.
  using Rank = std::tuple<Duration, std::tuple<Duration, Duration, Duration>, std::uint32_t>;
  using Best = std::priority_queue<Rank, std::vector<Rank>, std::greater<>>;

  bool admits(Best& best, const Rank& rank) const;

  std::size_t rows_;
  std::array<Best, 3> best_;
};

}  // namespace ringside::analysis
