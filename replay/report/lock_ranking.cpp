#include "report/lock_ranking.hpp"

namespace ringside::report {
namespace {

void sort_by_time(std::vector<BlameRow>& rows) {
  std::ranges::stable_sort(rows, std::greater{}, [](const BlameRow& row) { return row.lines.time; });
}

}  // namespace

std::vector<BlameRow> ranked_blame(const log::Log& log, const analysis::LockCost& cost) {
  std::map<std::pair<std::optional<SiteId>, std::optional<SiteId>>, BlameRow> by_lines;
  for (const analysis::Blame& blame : cost.blame) {
    if (!blame.holder && !blame.waiter) continue;
    const std::pair lines(log.line_of(blame.holder), log.line_of(blame.waiter));
    BlameRow& row = by_lines[lines];
    row.lines = {lines.first, lines.second, row.lines.time + blame.time};
    if (blame.time > row.worst_stacks.time) row.worst_stacks = blame;
  }
  std::vector<BlameRow> rows;
  rows.reserve(by_lines.size());
  for (const auto& [lines, row] : by_lines) rows.push_back(row);
  sort_by_time(rows);
  return rows;
}

std::vector<BlameRow> ranked_blame(const analysis::Analysis& analysis) {
  std::vector<BlameRow> rows;
  for (const analysis::LockFamily& family : analysis.families) {
    for (const BlameRow& row : ranked_blame(analysis.log, family.cost))
      rows.push_back({&family, row.lines, row.worst_stacks});
  }
  sort_by_time(rows);
  return rows;
}

}  // namespace ringside::report
