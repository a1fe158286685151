// Chooses the steps that a report's history shows.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

/// One step, or else a mark for those that are left out there.
struct HistoryRow {
  EventId event = kNone;
  std::size_t left_out = 0;
  std::size_t round = 0;  ///< If not 0, the steps left out are repeats of this many steps before them.
};

/// A read-modify-write is one step. Of a long history it keeps the end, and the last notable steps before that.
std::vector<HistoryRow> history_rows(const Graph& graph, const std::function<bool(EventId)>& is_notable);

}  // namespace ringside::explorer
