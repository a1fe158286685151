#include "analysis/cycles/stuck_sleepers.hpp"

#include <algorithm>
#include <iterator>
#include <map>

namespace ringside::analysis {
namespace {

/// The wait graph, plus a node for each set of wakers. A waker node can proceed if any one of its threads can.
struct DependencyGraph {
  DependencyGraph(const WaitGraph& graph, const FinalStates& final_states)
      : edges(graph.edges().begin(), graph.edges().end()),
        first_process(graph.size()),
        nodes(first_process + static_cast<std::uint32_t>(final_states.process_ends.size())),
        is_sleeper(final_states.threads.size()) {
    std::map<log::ConditionId, std::uint32_t> wakers;
    for (const auto& [id, condition] : final_states.conditions) {
      const auto can_wake = [&](ThreadId notifier) {
        const std::optional<FinalStates::IndexedEvent>& sleep = final_states.threads[raw(notifier)].sleep;
        return !final_states.is_gone(notifier) && (!sleep || sleep->event.condition() != id);
      };
      std::vector<ThreadId> notifiers;
      std::ranges::copy_if(condition.notifiers, std::back_inserter(notifiers), can_wake);
      if (std::ranges::includes(condition.peers, notifiers)) continue;
      for (const ThreadId notifier : notifiers) edges.emplace_back(nodes, raw(notifier));
      wakers[id] = nodes++;
    }
    for (std::uint32_t number = 0; number < final_states.threads.size(); ++number) {
      const FinalStates::Thread& thread = final_states.threads[number];
      if (!thread.last || final_states.is_gone(ThreadId{number})) continue;
      edges.emplace_back(first_process + thread.process, number);
      if (!thread.sleeps_indefinitely()) continue;
      const log::ConditionId condition = thread.sleep->event.condition();
      const Time last_activity = std::max(thread.last->time, final_states.conditions.at(condition).last_notify);
      if (!final_states.is_long_ago(last_activity, ThreadId{number})) continue;
      is_sleeper[number] = true;
      edges.emplace_back(number, wakers.contains(condition) ? wakers[condition] : first_process + thread.process);
    }
  }

  [[nodiscard]] std::vector<bool> stuck_nodes() const {
    std::vector<std::uint32_t> unmet(nodes);
    std::vector<Adjacency::Pair> reversed;
    for (const auto& [from, to] : edges) {
      unmet[from] = from < first_process ? unmet[from] + 1 : 1;
      reversed.emplace_back(to, from);
    }
    const Adjacency needed_by(nodes, reversed);
    std::vector<std::uint32_t> free;
    for (std::uint32_t node = 0; node < nodes; ++node) {
      if (unmet[node] == 0) free.push_back(node);
    }
    for (std::size_t head = 0; head < free.size(); ++head) {
      for (const std::uint32_t node : needed_by[free[head]]) {
        if (unmet[node] == 1) free.push_back(node);
        if (unmet[node] != 0) --unmet[node];
      }
    }
    return {unmet.begin(), unmet.end()};
  }

  std::vector<Adjacency::Pair> edges;
  std::uint32_t first_process;
  std::uint32_t nodes;
  std::vector<bool> is_sleeper;
};

}  // namespace

void find_stuck_sleepers(const WaitGraph& graph, const FinalStates& final_states, std::vector<Cycle>& deadlocks) {
  const DependencyGraph dependencies(graph, final_states);
  const std::vector<bool> is_stuck = dependencies.stuck_nodes();
  const Adjacency waits(graph.size(), graph.edges());
  std::vector<bool> is_visited(graph.size());
  for (const Cycle& cycle : deadlocks) {
    for (const CycleStep& step : cycle) is_visited[raw(step.thread)] = true;
  }
  const auto first_stuck = [&](std::uint32_t node) {
    const auto found = std::ranges::find_if(waits[node], [&](std::uint32_t next) { return is_stuck[next]; });
    return found == waits[node].end() ? std::nullopt : std::optional(*found);
  };
  for (std::uint32_t thread = 0; graph.is_thread(thread); ++thread) {
    std::optional<std::uint32_t> next = first_stuck(thread);
    if (is_visited[thread] || !next || !graph.is_lock_wait(*next)) continue;
    std::vector<std::uint32_t> path{thread};
    for (; next && !is_visited[*next]; next = first_stuck(*next)) is_visited[path.emplace_back(*next)] = true;
    if (!next && dependencies.is_sleeper[path.back()]) deadlocks.push_back(graph.steps_along(path, false));
  }

  std::map<std::uint32_t, Cycle> standstills;
  for (std::uint32_t thread = 0; graph.is_thread(thread); ++thread) {
    const std::uint32_t process = final_states.threads[thread].process;
    if (is_stuck[dependencies.first_process + process] && is_stuck[thread])
      standstills[process].push_back(
          graph.step_of(thread, dependencies.is_sleeper[thread] ? std::nullopt : first_stuck(thread)));
  }
  for (const Cycle& cycle : deadlocks) {
    for (const CycleStep& step : cycle) standstills.erase(final_states.threads[raw(step.thread)].process);
  }
  for (auto& [process, threads] : standstills) deadlocks.push_back(std::move(threads));
}

}  // namespace ringside::analysis
