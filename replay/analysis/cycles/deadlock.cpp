// The wait-for graph has a node for each thread, and two for each lock: one that points to its owner, and one that
// points to its readers. So w writers waiting for r readers take w + r edges, and not w * r.
#include "analysis/cycles/deadlock.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/cycles/graph.hpp"

namespace ringside::analysis {
namespace {

Adjacency wait_for_graph(const Analysis& analysis) {
  std::vector<Adjacency::Pair> edges;
  const std::uint32_t threads = analysis.log.threads.size();
  for (std::uint32_t lock = 0; lock < analysis.locks.size(); ++lock) {
    const std::uint32_t owner = threads + 2 * lock;
    const std::uint32_t readers = owner + 1;
    for (const LockThread& user : analysis.locks[lock].threads()) {
      const std::uint32_t thread = raw(user.id());
      if (user.owns()) edges.emplace_back(owner, thread);
      if (user.holds_shared()) edges.emplace_back(readers, thread);
      if (user.wants_exclusively()) edges.emplace_back(thread, readers);
      if ((user.wants_exclusively() || user.wants_shared()) &&
          (!user.owns() || analysis.log.declaration_of(LockId{lock}).value_or(log::LockDeclaration{}).non_recursive)) {
        edges.emplace_back(thread, owner);
      }
    }
  }
  return {threads + 2 * analysis.log.locks.size(), edges};
}

/// The nodes of a shortest cycle through `start`, beginning with it. Empty if there is none.
std::vector<std::uint32_t> shortest_cycle(const Adjacency& graph, const std::vector<std::uint32_t>& groups,
                                          std::uint32_t start) {
  std::map<std::uint32_t, std::uint32_t> came_from;
  std::vector<std::uint32_t> queue{start};
  for (std::size_t head = 0; head < queue.size() && !came_from.contains(start); ++head) {
    for (const std::uint32_t next : graph[queue[head]]) {
      if (groups[next] == groups[start] && came_from.try_emplace(next, queue[head]).second) queue.push_back(next);
    }
  }
  if (!came_from.contains(start)) return {};
  std::vector<std::uint32_t> cycle{came_from[start]};
  while (cycle.back() != start) cycle.push_back(came_from[cycle.back()]);
  std::ranges::reverse(cycle);
  return cycle;
}

}  // namespace

std::vector<Cycle> find_deadlocks(const Analysis& analysis) {
  const Adjacency graph = wait_for_graph(analysis);
  const std::vector<std::uint32_t> groups = strong_groups(graph);
  const std::uint32_t threads = analysis.log.threads.size();
  const auto lock_of = [&](std::uint32_t node) { return LockId{(node - threads) / 2}; };
  std::vector<Cycle> cycles;
  std::set<std::uint32_t> searched;
  for (std::uint32_t thread = 0; thread < threads; ++thread) {
    if (graph[thread].empty() || !searched.insert(groups[thread]).second) continue;
    const std::vector<std::uint32_t> nodes = shortest_cycle(graph, groups, thread);
    if (!nodes.empty()) cycles.emplace_back();
    for (std::size_t place = 0; place < nodes.size(); place += 2) {
      cycles.back().push_back(
          {ThreadId{nodes[place]}, lock_of(place == 0 ? nodes.back() : nodes[place - 1]), lock_of(nodes[place + 1])});
    }
  }
  return cycles;
}

}  // namespace ringside::analysis
