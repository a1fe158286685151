#include "explore/report/history_rows.hpp"

#include <algorithm>
#include <span>
#include <tuple>

namespace ringside::explorer {
namespace {

constexpr std::size_t kLongestRound = 12;
constexpr std::size_t kFewestFolded = 4;
constexpr std::size_t kLastRows = 40;
constexpr std::size_t kEarlierNotableRows = 8;

struct ShownStep {
  EventId event;
  std::tuple<ThreadNumber, std::uint32_t, bool> likeness;
};

/// The rounds between the first and the last of a loop that starts here, if they are worth folding.
HistoryRow middle_rounds(std::span<const ShownStep> steps) {
  for (std::size_t round = 1; round <= std::min(kLongestRound, steps.size() / 3); ++round) {
    const auto end =
        std::ranges::mismatch(steps.subspan(round), steps, {}, &ShownStep::likeness, &ShownStep::likeness).in2;
    const std::size_t repeats = static_cast<std::size_t>(end - steps.begin()) / round;
    if (repeats > 1 && (repeats - 1) * round >= kFewestFolded) return {kNone, (repeats - 1) * round, round};
  }
  return {};
}

std::vector<HistoryRow> fold_rounds(std::span<const ShownStep> steps) {
  std::vector<HistoryRow> rows;
  while (!steps.empty()) {
    const HistoryRow folded = middle_rounds(steps);
    const std::size_t shown = std::max<std::size_t>(folded.round, 1);
    for (const ShownStep& step : steps.first(shown)) rows.push_back({step.event});
    if (folded.left_out != 0) rows.push_back(folded);
    steps = steps.subspan(shown + folded.left_out);
  }
  return rows;
}

}  // namespace

std::vector<HistoryRow> history_rows(const Graph& graph, const std::function<bool(EventId)>& is_notable) {
  std::vector<ShownStep> steps;
  for (EventId id = 0; id < graph.size(); ++id) {
    if (graph[id].kind != EventKind::update_write)
      steps.push_back({id, {graph[id].thread(), graph[id].step.site, is_notable(id)}});
  }
  const std::vector<HistoryRow> all = fold_rounds(steps);
  std::vector<HistoryRow> kept;
  std::size_t notable_left = kEarlierNotableRows;
  for (std::size_t place = all.size(), last_rows = kLastRows; place-- != 0; last_rows -= last_rows != 0 ? 1 : 0) {
    const HistoryRow& row = all[place];
    // A folded loop needs the round that it repeats.
    if (last_rows != 0) last_rows = std::max(last_rows, row.round + 1);
    const bool is_extra = last_rows == 0 && notable_left != 0 && row.event != kNone && is_notable(row.event);
    notable_left -= is_extra ? 1 : 0;
    if (last_rows != 0 || is_extra) {
      kept.push_back(row);
    } else {
      if (kept.back().left_out == 0) kept.emplace_back();
      kept.back().left_out += std::max<std::size_t>(row.left_out, 1);
    }
  }
  std::ranges::reverse(kept);
  return kept;
}

}  // namespace ringside::explorer
