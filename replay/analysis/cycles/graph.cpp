#include "analysis/cycles/graph.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace ringside::analysis {

Adjacency::Adjacency(std::uint32_t nodes, std::span<const Pair> pairs) : starts_(nodes + 1), items_(pairs.size()) {
  for (const Pair& pair : pairs) ++starts_[pair.first];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const Pair& pair : std::views::reverse(pairs)) items_[--starts_[pair.first]] = pair.second;
}

// Tarjan's algorithm.
std::vector<std::uint32_t> strong_groups(const Adjacency& graph) {
  constexpr std::uint32_t kNone = ~std::uint32_t{0};
  struct Frame {
    std::uint32_t node;
    std::uint32_t lowest;  ///< Tarjan's low-link: the earliest unassigned node that it reaches.
    std::uint32_t next_edge = 0;
  };
  std::vector<std::uint32_t> groups(graph.size(), kNone);
  std::vector<std::uint32_t> ranks(graph.size(), kNone);
  std::vector<std::uint32_t> unassigned;
  std::vector<Frame> path;
  std::uint32_t visited = 0;
  const auto enter = [&](std::uint32_t node) {
    path.push_back({node, ranks[node] = visited++});
    unassigned.push_back(node);
  };
  for (std::uint32_t root = 0; root < graph.size(); ++root) {
    if (ranks[root] == kNone) enter(root);
    while (!path.empty()) {
      Frame& frame = path.back();
      if (frame.next_edge < graph[frame.node].size()) {
        const std::uint32_t next = graph[frame.node][frame.next_edge++];
        if (groups[next] == kNone) frame.lowest = std::min(frame.lowest, ranks[next]);
        if (ranks[next] == kNone) enter(next);
        continue;
      }
      const Frame done = frame;
      path.pop_back();
      if (done.lowest != ranks[done.node]) path.back().lowest = std::min(path.back().lowest, done.lowest);
      for (; done.lowest == ranks[done.node] && groups[done.node] == kNone; unassigned.pop_back()) {
        groups[unassigned.back()] = done.node;
      }
    }
  }
  return groups;
}

}  // namespace ringside::analysis
