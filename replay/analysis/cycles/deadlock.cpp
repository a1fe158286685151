#include "analysis/cycles/deadlock.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/cycles/stuck_sleepers.hpp"

namespace ringside::analysis {
namespace {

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

std::vector<Cycle> cycles_in(const WaitGraph& waits) {
  const Adjacency graph(waits.size(), waits.edges());
  const std::vector<std::uint32_t> groups = strong_groups(graph);
  std::vector<Cycle> cycles;
  std::set<std::uint32_t> searched;
  for (std::uint32_t thread = 0; waits.is_thread(thread); ++thread) {
    if (graph[thread].empty() || !searched.insert(groups[thread]).second) continue;
    const std::vector<std::uint32_t> nodes = shortest_cycle(graph, groups, thread);
    if (!nodes.empty()) cycles.push_back(waits.steps_along(nodes, true));
  }
  return cycles;
}

/// Finds a wait on this lock whose holder has exited, or stayed in the parent at a fork.
std::optional<Cycle> abandonment_of(const LockResult& lock, const FinalStates& final_states) {
  const auto latest_waiter = [&](bool only_writers) {
    return std::ranges::max_element(lock.users, {}, [&](const LockUser& user) {
      return only_writers && !user.wants_exclusively ? std::nullopt : user.waiting_since;
    });
  };
  const std::array waiters{latest_waiter(false), latest_waiter(true)};
  for (const LockUser& user : lock.users) {
    const FinalStates::Thread& thread = final_states.threads[raw(user.id)];
    if (user.waiting_since && thread.block && thread.block->event.other_thread() != kIdleThread &&
        final_states.threads[raw(thread.block->event.other_thread())].process != thread.process) {
      return Cycle{{.thread = user.id, .wanted = lock.id, .obstacle = Obstacle::left_behind}};
    }
    const LockUser& waiter = *waiters[user.owns ? 0 : 1];
    const bool is_kept_out =
        user.holding_since && waiter.waiting_since && waiter.id != user.id && (user.owns || waiter.wants_exclusively);
    if (is_kept_out && thread.exit &&
        (final_states.is_gone(user.id) || *waiter.waiting_since > thread.exit->event.time)) {
      return Cycle{{.thread = user.id, .held = lock.id, .wait = thread.exit->index, .obstacle = Obstacle::exited},
                   {.thread = waiter.id, .wanted = lock.id}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Cycle> find_deadlocks(Analysis& analysis) {
  if (!analysis.order.has(log::EventKind::block) && std::ranges::none_of(analysis.locks, &LockResult::is_open))
    return {};
  const FinalStates final_states(analysis);
  const WaitGraph waits(analysis, final_states);
  std::vector<Cycle> cycles = cycles_in(waits);
  std::set<ThreadId> in_a_cycle;
  for (const Cycle& cycle : cycles) {
    for (const CycleStep& step : cycle) in_a_cycle.insert(step.thread);
  }
  for (const LockResult* const lock : waits.open_locks()) {
    // Skip locks that survive their owner: the next thread inherits a robust mutex, and any thread may release a lock
    // that is used as a semaphore.
    if (lock->had_foreign_release ||
        analysis.log.declaration_of(lock->id).value_or(log::LockDeclaration{}).late_release)
      continue;
    const std::optional<Cycle> chain = abandonment_of(*lock, final_states);
    if (chain && !in_a_cycle.contains(chain->front().thread)) cycles.push_back(*chain);
  }
  // A thread that seems stuck where a range cuts the log may only be slow.
  if (!analysis.log.window.value_or(log::Window{}).ends_early) find_stuck_sleepers(waits, final_states, cycles);
  return cycles;
}

}  // namespace ringside::analysis
