#include "analysis/locks/row_filter.hpp"

#include <algorithm>

#include "analysis/locks/families.hpp"

namespace ringside::analysis {

bool RowFilter::leaves_out(const LockResult& lock, const log::Log& log, const Selection& selection) {
  if (rows_ == SIZE_MAX || !log.locks.is_alone(lock.id)) return false;
  RowCounts own{.families = 1};
  std::array greatest{lock.cost.lost, Duration{}, Duration{}};
  for (const LockUser& user : lock.users) {
    if (!selection.has(user.id) || user.lost == Duration{}) continue;
    ++own.losses;
    greatest[1] = std::max(greatest[1], user.lost);
  }
  for (const Blame& blame : blame_by_line(log, lock.cost.blame)) {
    if (!blame.holder && !blame.waiter) continue;
    ++own.blames;
    greatest[2] = std::max(greatest[2], blame.time);
  }
  bool has_row = false;
  for (std::size_t table = 0; table < best_.size(); ++table)
    has_row |= admits(best_[table], {greatest[table], lock.cost.rank(), ~raw(lock.id)});
  if (!has_row) left_out += own;
  return !has_row;
}

bool RowFilter::admits(Best& best, const Rank& rank) const {
  if (best.size() == rows_) {
    if (rank < best.top()) return false;
    best.pop();
  }
  best.push(rank);
  return true;
}

}  // namespace ringside::analysis
