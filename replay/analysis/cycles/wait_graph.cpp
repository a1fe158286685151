#include "analysis/cycles/wait_graph.hpp"

#include <algorithm>

namespace ringside::analysis {

WaitGraph::WaitGraph(const Analysis& analysis, const FinalStates& final_states)
    : final_states_(final_states), thread_count_(analysis.log.threads.size()) {
  for (const LockResult& lock : analysis.locks) {
    if (lock.is_open) add_lock(lock, analysis.log.declaration_of(lock.id).value_or(log::LockDeclaration{}));
  }
  for (std::uint32_t number = 0; number < thread_count_; ++number) {
    const FinalStates::Thread& thread = final_states.threads[number];
    if (thread.block && thread.block->event.other_thread() != kIdleThread &&
        final_states.threads[raw(thread.block->event.other_thread())].process == thread.process) {
      edges_.emplace_back(number, raw(thread.block->event.other_thread()));
    }
    const auto mutex = std::ranges::lower_bound(locks_, thread.sleep_mutex, {}, &LockResult::id);
    if (mutex != locks_.end() && (*mutex)->id == thread.sleep_mutex)
      edges_.emplace_back(number, thread_count_ + kRoles * (mutex - locks_.begin()) + retake);
  }
}

void WaitGraph::add_lock(const LockResult& lock, log::LockDeclaration declaration) {
  const std::uint32_t first = size();
  locks_.push_back(&lock);
  for (const LockUser& user : lock.users) {
    const std::uint32_t thread = raw(user.id);
    if (user.owns) edges_.emplace_back(first + owner, thread);
    // A recursive mutex stays held through a sleep when it was taken twice.
    if (user.owns && final_states_.threads[thread].sleep_mutex != lock.id) edges_.emplace_back(first + retake, thread);
    if (user.holds_shared) edges_.emplace_back(first + readers, thread);
    if (user.wants_exclusively) edges_.emplace_back(thread, first + readers);
    if (user.wants_exclusively) edges_.emplace_back(first + writers, thread);
    if (user.waiting_since && (!user.owns || declaration.non_recursive)) edges_.emplace_back(thread, first + owner);
    if (user.wants_shared && declaration.prefers_writers) edges_.emplace_back(thread, first + writers);
  }
}

CycleStep WaitGraph::step_of(std::uint32_t thread, std::optional<std::uint32_t> next) const {
  CycleStep step{.thread = ThreadId{thread}};
  const FinalStates::Thread& state = final_states_.threads[thread];
  const auto stop_at = [&](Obstacle obstacle, const FinalStates::IndexedEvent& indexed) {
    step.obstacle = obstacle;
    step.wait = indexed.index;
    step.wait_site = indexed.event.site();
  };
  if (!next) {
    stop_at(Obstacle::no_waker, *state.sleep);
  } else if (is_thread(*next)) {
    stop_at(Obstacle::thread, *state.block);
  } else {
    step.wanted = lock_of(*next);
    if (role_of(*next) == writers) step.obstacle = Obstacle::writer;
    if (role_of(*next) == retake) stop_at(Obstacle::retaking, *state.sleep);
  }
  return step;
}

Cycle WaitGraph::steps_along(std::span<const std::uint32_t> path, bool is_closed) const {
  Cycle steps;
  for (std::size_t place = 0; place < path.size(); ++place) {
    if (!is_thread(path[place])) continue;
    const bool has_next = is_closed || place + 1 < path.size();
    CycleStep& step = steps.emplace_back(
        step_of(path[place], has_next ? std::optional(path[(place + 1) % path.size()]) : std::nullopt));
    const std::uint32_t before = path[(place + path.size() - 1) % path.size()];
    if (!is_thread(before) && role_of(before) != writers) step.held = lock_of(before);
  }
  return steps;
}

}  // namespace ringside::analysis
