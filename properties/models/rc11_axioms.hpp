// The axioms of RC11 as they are printed, on whole relations.
#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <vector>

namespace ringside::models {

/// A bit for each event, by its place in the graph.
using EventSet = std::uint64_t;

struct GraphEvent {
  enum class Type : std::uint8_t { absent, read, write, fence, call, plain_read, plain_write };

  friend auto operator<=>(const GraphEvent&, const GraphEvent&) = default;

  Type type = Type::absent;
  int thread = -1;    ///< -1 for an initial write.
  int location = -1;  ///< Plain variables are numbered apart.
  std::memory_order order = std::memory_order_relaxed;
  bool is_update = false;  ///< Either half of a read-modify-write.
  int source = 0;
  int rank = 0;
  std::int64_t value = 0;
  EventSet after = 0;  ///< What a lock or a futex orders before it.
};

/// Each thread's events are in program order.
using ExecutionGraph = std::vector<GraphEvent>;

enum class Judgement : std::uint8_t { inconsistent, consistent, racy };

Judgement judge_rc11(const ExecutionGraph& graph);

}  // namespace ringside::models
