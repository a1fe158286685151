#include "analysis/cycles/cycles.hpp"

#include <algorithm>
#include <map>

#include "analysis/cycles/deadlock.hpp"
#include "analysis/cycles/graph.hpp"
#include "analysis/cycles/order_witness.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;
using log::FindingKind;

// One lock reaches another through the nestings that hold it, so this has an edge or two for each and not for each
// pair.
std::vector<std::uint32_t> groups_of_locks(const LockAttempts& all, std::uint32_t locks) {
  std::vector<Adjacency::Pair> edges;
  for (std::uint32_t number = 1; number < all.nestings.size(); ++number) {
    edges.emplace_back(raw(all.nestings[number].lock), locks + number);
    edges.emplace_back(locks + all.nestings[number].outer, locks + number);
  }
  for (const Attempt& attempt : all.attempts) edges.emplace_back(locks + attempt.nesting, raw(attempt.wanted));
  return strong_groups({locks + static_cast<std::uint32_t>(all.nestings.size()), edges});
}

/// For each attempt, whether another thread's attempt held what it wanted. No other can be in a cycle.
std::vector<bool> opposed_attempts(const LockAttempts& all, std::uint32_t locks) {
  constexpr ThreadId kSeveral{~std::uint32_t{0}};
  using SoleThread = std::optional<ThreadId>;
  const auto add = [&](SoleThread& holder, SoleThread other) {
    if (other) holder = holder.value_or(*other) == other ? other : kSeveral;
  };
  std::vector<SoleThread> of_nestings(all.nestings.size());
  std::vector<SoleThread> of_locks(locks);
  for (const Attempt& attempt : all.attempts) add(of_nestings[attempt.nesting], attempt.thread);
  for (std::size_t number = all.nestings.size(); --number != 0;) {
    add(of_nestings[all.nestings[number].outer], of_nestings[number]);
    add(of_locks[raw(all.nestings[number].lock)], of_nestings[number]);
  }
  std::vector<bool> opposed;
  opposed.reserve(all.attempts.size());
  for (const Attempt& attempt : all.attempts)
    opposed.push_back(of_locks[raw(attempt.wanted)].value_or(attempt.thread) != attempt.thread);
  return opposed;
}

void find_lock_orders(Analysis& analysis) {
  // Shared among the groups, on top of an allowance for each attempt.
  constexpr std::uint64_t kSteps = 20'000'000;
  constexpr std::uint64_t kStepsAnAttempt = 100;
  const LockAttempts all = collect_attempts(analysis);
  const auto give_up_at = [&](EventIndex wait) {
    analysis.findings.push_back({FindingKind::lock_order_incomplete, analysis.log.event(wait).line, wait});
  };
  if (all.given_up_at != log::kNoEvent) give_up_at(all.given_up_at);
  if (all.attempts.empty()) return;

  const std::uint32_t lock_count = analysis.log.locks.size();
  const std::vector<std::uint32_t> groups = groups_of_locks(all, lock_count);
  std::vector<Adjacency::Pair> members(lock_count);
  for (std::uint32_t lock = 0; lock < lock_count; ++lock) members[lock] = {groups[lock], lock};
  const Adjacency locks_in(static_cast<std::uint32_t>(groups.size()), members);
  const std::vector<bool> opposed = opposed_attempts(all, lock_count);
  std::map<std::uint32_t, std::vector<std::uint32_t>> attempts_in;
  for (std::uint32_t number = 0; number < all.attempts.size(); ++number) {
    const std::uint32_t group = groups[raw(all.attempts[number].wanted)];
    if (locks_in[group].size() > 1 && opposed[number]) attempts_in[group].push_back(number);
  }
  for (const auto& [group, attempts] : attempts_in) {
    const std::uint64_t steps = kSteps / attempts_in.size() + std::min(kStepsAnAttempt * attempts.size(), kSteps);
    Witness witness = find_witness(all, attempts, locks_in[group], steps);
    if (!witness.cycle.empty()) {
      analysis.cycles.push_back(std::move(witness.cycle));
    } else if (!witness.is_complete) {
      give_up_at(all.attempts[attempts.back()].wait);
    }
  }
}

/// Finds one step's events and sites. A step with no wait yet is of a deadlock, and means its thread's last.
class StepTracer {
 public:
  explicit StepTracer(CycleStep& step) : step_(&step), takes_last_(step.wait == log::kNoEvent) {}

  void observe(const Event& event, EventIndex index) {
    const bool waits = event.is_wait();
    const bool obtains = event.is_obtain();
    const bool marks = event.kind() == EventKind::mark;
    if (event.lock() == step_->wanted) {
      if (waits && (takes_last_ || index == step_->wait)) {
        step_->wait = index;
        step_->wait_site.reset();
        has_waited_ = wait_may_be_marked_ = true;
      } else if (!obtains && !marks) {
        wait_may_be_marked_ = false;
      }
      if (wait_may_be_marked_ && !step_->wait_site) step_->wait_site = event.site();
    }
    if (event.lock() != step_->held || (has_waited_ && !takes_last_)) return;
    if (obtains) {
      step_->hold = index;
      step_->hold_site = event.site() ? event.site() : site_of_wait_;
    }
    if (marks && !is_waiting_) step_->hold_site = event.site();
    if (!marks) is_waiting_ = waits;
    site_of_wait_ = is_waiting_ ? event.site() : std::nullopt;
  }

 private:
  CycleStep* step_;
  bool takes_last_;
  bool has_waited_ = false;
  bool wait_may_be_marked_ = false;
  bool is_waiting_ = false;
  std::optional<SiteId> site_of_wait_;
};

void trace_steps(Analysis& analysis) {
  std::vector<StepTracer> tracers;
  std::multimap<std::pair<LockId, ThreadId>, std::size_t> watchers;
  std::vector<bool> is_watched(analysis.locks.size());
  for (Cycle& cycle : analysis.cycles) {
    for (CycleStep& step : cycle) {
      watchers.insert({{step.held, step.thread}, tracers.size()});
      if (step.wanted != step.held) watchers.insert({{step.wanted, step.thread}, tracers.size()});
      is_watched[raw(step.held)] = true;
      tracers.emplace_back(step);
    }
  }
  analysis.order.for_each([&](const Event& event, EventIndex index) {
    if (!event.names_a_lock() || !is_watched[raw(event.lock())]) return;
    for (auto [watcher, end] = watchers.equal_range({event.lock(), event.thread}); watcher != end; ++watcher) {
      tracers[watcher->second].observe(event, index);
    }
  });
}

}  // namespace

void find_cycles(Analysis& analysis) {
  analysis.cycles = find_deadlocks(analysis);
  const std::size_t deadlocks = analysis.cycles.size();
  if (analysis.order.has(EventKind::wait) || analysis.order.has(EventKind::wait_shared)) find_lock_orders(analysis);
  if (analysis.cycles.empty()) return;
  trace_steps(analysis);
  for (std::uint32_t number = 0; number < analysis.cycles.size(); ++number) {
    Cycle& cycle = analysis.cycles[number];
    std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, &CycleStep::wait));
    const EventIndex closing_wait = std::ranges::max(cycle, {}, &CycleStep::wait).wait;
    analysis.findings.push_back({.kind = number < deadlocks ? FindingKind::deadlock : FindingKind::lock_order,
                                 .line = analysis.log.event(closing_wait).line,
                                 .event = closing_wait,
                                 .other_event = cycle.front().wait,
                                 .cycle = number});
  }
}

}  // namespace ringside::analysis
