#include "hunt/runtime/strategy/fair_search.hpp"

#include <utility>

namespace ringside::hunt {
namespace {

constexpr std::uint32_t kSwitchesForANewSite = 16;
constexpr std::uint32_t kMostSwitchesSaved = 4096;
constexpr std::uint64_t kStepsForASwitch = 512;
constexpr std::uint64_t kLowestStarvationLimit = 4096;
constexpr std::uint32_t kQuantaBeforeFairness = 64;

/// A preemption before this operation has the same effect as one at the next step, so it is rarely tried.
bool is_rarely_preempted(Operation operation) noexcept {
  return operation == Operation::unlock || operation == Operation::clock || operation == Operation::finish;
}

}  // namespace

FairSearch::FairSearch(Region& region, Roster& roster, Coverage& coverage, Ranking& ranking, State& state) noexcept
    : region_(region),
      plan_(*region.orders.plan),
      outcome_(region.findings.outcome),
      roster_(roster),
      coverage_(coverage),
      ranking_(ranking),
      state_(state),
      dice_(state.priorities.dice),
      holds_(plan_, roster, coverage, state.holds) {}

void FairSearch::start() noexcept {
  state_ = {.priorities = {{plan_.seed}}, .switches_left = 128};
  state_.max_idle_turns = 1U << dice_.below(6);
  state_.starvation_limit = kLowestStarvationLimit << (2 + dice_.below(4));
  start_quantum();
}

void FairSearch::allow_switches(std::uint32_t count) noexcept {
  state_.switches_left = std::min(state_.switches_left + count, kMostSwitchesSaved);
}

void FairSearch::start_quantum() noexcept { state_.quantum_end = outcome_.steps + 512 + dice_.below(2048); }

Contender& FairSearch::highest_ranking() noexcept {
  const bool has_waited_enough = state_.idle_turns > state_.max_idle_turns;
  const auto rank = [&](const Contender& thread) {
    return std::pair(thread.is_held == has_waited_enough,
                     thread.is_held ? holds_.release_priority(thread) : thread.priority);
  };
  Contender* best = nullptr;
  roster_.for_each([&](Contender& thread) {
    if (thread.is_runnable && (best == nullptr || rank(thread) > rank(*best))) best = &thread;
  });
  return *best;
}

/// The blocked thread with the earliest deadline, if runnable threads may still be delayed until then.
Contender* FairSearch::short_sleeper() noexcept {
  Contender* earliest = nullptr;
  roster_.for_each([&](Contender& thread) {
    if (earliest == nullptr || thread.wakes_at < earliest->wakes_at) earliest = &thread;
  });
  return may_delay_until(region_, earliest->wakes_at) ? earliest : nullptr;
}

Contender& FairSearch::pick_by_plan() noexcept {
  Contender* best = holds_.next_of_a_pair();
  if (best != nullptr) {
    best->priority = Priorities::kHighest;
  } else {
    best = &highest_ranking();
    if (plan_.delay_odds != 0 && (best->is_held || dice_.one_in(plan_.delay_odds))) {
      if (Contender* const sleeper = short_sleeper()) {
        sleeper->is_held = false;
        sleeper->priority = Priorities::kHighest;
        return *sleeper;
      }
    }
  }
  if (std::exchange(best->is_held, false)) {
    // Other threads may be spinning for the held thread. If it is held inside a loop, they would spin in every
    // iteration, so each later hold is shorter.
    if (state_.idle_turns > state_.max_idle_turns && state_.max_idle_turns > 1) --state_.max_idle_turns;
    state_.idle_turns = 0;
  }
  ranking_.after_pick(*best, roster_);
  return *best;
}

/// A thread that has been passed over for too long, or null. Other threads may be spinning until it has run, so
/// starving it would report a false hang.
Contender* FairSearch::starved_thread() noexcept {
  Contender* oldest = nullptr;
  roster_.for_each([&](Contender& thread) {
    if (thread.is_runnable && (oldest == nullptr || thread.picked_at < oldest->picked_at)) oldest = &thread;
  });
  if (outcome_.effort - oldest->picked_at < state_.starvation_limit || oldest->number == roster_.turn.thread)
    return nullptr;
  // If threads keep starving, the limit falls until the run is a round robin.
  state_.starvation_limit = std::max(state_.starvation_limit - state_.starvation_limit / 8, kLowestStarvationLimit);
  oldest->is_held = false;
  return oldest;
}

Contender& FairSearch::pick() noexcept {
  Contender* const starved = starved_thread();
  state_.has_whole_quantum = starved != nullptr;
  Contender& next = starved != nullptr ? *starved : pick_by_plan();
  next.picked_at = outcome_.effort;
  return next;
}

void FairSearch::admit(Contender& thread) noexcept {
  coverage_.record_visit(thread.site);
  thread.priority = ranking_.at_birth(thread);
  thread.is_held = outcome_.threads > 1 && holds_.arrive_at(thread.site);
  allow_switches(kSwitchesForANewSite);
}

Contender& FairSearch::at_step(Contender& running, bool gives_way) noexcept {
  if (roster_.size() == 1) return running;
  if (coverage_.record_visit(running.site)) allow_switches(kSwitchesForANewSite);
  if (outcome_.steps >= state_.next_allowance) {
    // The intervals are random, or the context switch would always fall at the same place in a loop.
    state_.next_allowance = outcome_.steps + dice_.below(8 * kStepsForASwitch);
    allow_switches(4);
  }
  if (gives_way || outcome_.steps >= state_.quantum_end) {
    ++state_.idle_turns;
    running.priority = state_.priorities.below_all_others();
    start_quantum();
    Contender& next = pick();
    // A spinning thread's steps add to the budget of preemptions. If all of those hit the thread that it waits for,
    // that thread would barely advance. So in a long run, half of the quanta have no preemption.
    if (!gives_way && ++state_.quanta > kQuantaBeforeFairness) state_.has_whole_quantum |= dice_.one_in(2);
    return next;
  }
  if (state_.switches_left == 0 || state_.has_whole_quantum) return running;
  running.is_held = holds_.arrive_at(running.site);
  if (!running.is_held && is_rarely_preempted(running.operation) && !dice_.one_in(8)) return running;
  running.priority = ranking_.at_step(running);
  Contender& next = pick();
  if (&next != &running) {
    --state_.switches_left;
    start_quantum();
  }
  return next;
}

Contender& FairSearch::after_turn(Ending /*ending*/) noexcept {
  start_quantum();
  return pick();
}

std::uint32_t FairSearch::choose(const Contender& /*running*/, Question question, std::uint32_t ways) noexcept {
  const std::uint32_t odds = question == Question::which_store    ? plan_.stale_odds
                             : question == Question::which_waiter ? 2
                                                                  : plan_.delay_odds;
  return dice_.one_in(odds) ? 1 + dice_.below(ways - 1) : 0;
}

std::uint32_t FairSearch::choose_fault(const Fault& occasion, std::uint32_t ways) noexcept {
  const bool is_planned =
      (plan_.fault_kinds & fault_bits(occasion.kind)) != 0 && region_.findings.faults.size < plan_.most_faults;
  return is_planned && dice_.one_in(plan_.fault_odds) ? 1 + dice_.below(ways) : 0;
}

}  // namespace ringside::hunt
