#include "explore/search/interleavings.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "explore/search/rehearsals.hpp"
#include "explore/search/seen_states.hpp"
#include "explore/search/turns.hpp"

namespace ringside::explorer {
namespace {

class InterleavingSearch {
 public:
  /// `choice_cost` is charged for any but the first option at a switch that preempts nothing, or at a choice.
  InterleavingSearch(Execution& execution, std::int64_t budget, int choice_cost)
      : execution_(execution), graph_(execution.graph()), seen_(graph_), left_(budget), choice_cost_(choice_cost) {}

  Progress run(const Bounds& bounds, std::uint64_t& events_left) {
    Progress progress;
    Plan plan;
    for (bool stays_in_loop = false;;) {
      const Ending ending = run_one(plan, stays_in_loop);
      if (!progress.count(ending)) return progress;
      if (execution_.is_outdated()) return {Progress::Stop::outdated};
      events_left -= std::min<std::uint64_t>(events_left, graph_.size());
      if (branches_.empty() || events_left == 0 || !progress.check_bounds(bounds)) return progress;
      branches_.back().branch.copy_to(plan);
      left_ = branches_.back().left;
      stays_in_loop = branches_.back().stays_in_loop;
      branches_.pop_back();
    }
  }

  /// Whether a larger budget would allow more.
  [[nodiscard]] bool has_refused() const { return has_refused_; }

 private:
  struct PricedBranch {
    Branch branch;
    std::int64_t left;
    bool stays_in_loop;  ///< The last step's thread goes on round its loop, if that turns out to be bounded.
  };

  Ending run_one(const Plan& plan, bool stays_in_loop) {
    Ending ending = run_plan(execution_, plan, 0, [&] {
      if (std::exchange(stays_in_loop, false) && execution_.is_running()) {
        execution_.probe_if_repeating(execution_.threads()[plan.back().thread]);
        return execution_.outcome().abandon();
      }
      seen_.catch_up();
      while (execution_.is_running() && take_turn()) seen_.add_last_event();
    });
    if (this_run_) *std::exchange(this_run_, nullptr) = graph_.plan();
    if (ending == Ending::complete && !seen_.visit(kMaxThreads, 0)) ending = Ending::redundant;
    if (ending == Ending::complete) rehearse(execution_);
    return ending;
  }

  /// Whether it has gone twice round a loop that is not known to end, and has nothing new to read.
  [[nodiscard]] bool is_waiting(const Thread& thread) const {
    return execution_.loops().needs_probe(thread) && !execution_.stuck_judge().waits_on_old_value(thread);
  }

  /// Whether a repeating thread must yield now. Another loop may be waiting for a value that this one keeps writing.
  [[nodiscard]] bool has_had_its_turn(const Thread& thread) const {
    return execution_.loops().needs_probe(thread) &&
           (thread.loop.repeats() + 1) % (2 * thread.loop.cycle().size() + 1) == 0;
  }

  bool take_turn() {
    Thread& running = execution_.threads()[graph_.size() == 0 ? 0 : graph_.events().back().thread()];
    if (running.status == Thread::Status::mid_update) {
      execution_.apply(execution_.newest_step(running));
      return true;
    }
    ready_.clear();
    for (Thread* const thread : execution_.threads().started()) {
      if (can_go(execution_, *thread) && !is_waiting(*thread)) ready_.push_back(thread);
    }
    if (ready_.size() > 1 && has_had_its_turn(running)) std::erase(ready_, &running);
    if (ready_.empty()) {
      if (time_out_a_wait(execution_)) return true;
      settle_stuck_threads(execution_);
      return false;
    }
    if (!seen_.visit(running.number, left_)) {
      execution_.outcome().abandon();
      return false;
    }
    // Add this branch even if there is a newer value to read, since a bounded loop may go on reading stale values.
    if (execution_.loops().needs_probe(running) && graph_.events().back().step.loop == Loop::unknown)
      leave_for_later(graph_.size() - 1, graph_.events().back().step, choice_cost_, true);
    const bool goes_on = std::ranges::count(ready_, &running) != 0;
    Thread& next = goes_on ? running : *ready_.front();
    // A preemption just before a fence, a spawn, a join or an end shows nothing that a later one does not.
    if (!goes_on || is_access(running.next_kind)) {
      const int cost = goes_on && running.pending.action != Action::time_out ? 1 : choice_cost_;
      for (Thread* const other : ready_) {
        if (other != &next) offer_steps(*other, cost, true);
      }
    }
    offer_steps(next, 0, false);
    if (execution_.is_running()) execution_.apply(execution_.newest_step(next));
    return true;
  }

  void offer_steps(Thread& thread, int cost, bool offers_newest) {
    Step step = execution_.newest_step(thread);
    if (offers_newest) leave_for_later(graph_.size(), step, cost);
    if (!execution_.is_running() || !begins_access(thread.next_kind) || cost > left_) return;
    const int newest = graph_.newest_rank(thread.location);
    // A loop that may be a spin would never end on stale values. One that is known to end may read them.
    const int oldest = execution_.loops().needs_probe(thread) ? newest : execution_.rules().oldest_visible_to(thread);
    for (int rank = oldest; rank <= newest; ++rank) {
      step.link = graph_.write_at(thread.location, rank);
      const Value seen = graph_.value_at(thread.location, rank);
      const bool reads = thread.next_kind == EventKind::read;
      const std::uint8_t variants = reads ? effect_of(thread.pending, seen, 0).variants : 1;
      for (step.variant = rank == newest ? 1 : 0; step.variant < variants; ++step.variant) {
        const int extra = (rank == newest ? 0 : 1) + (step.variant == 0                ? 0
                                                      : thread.pending.may_be_spurious ? 1
                                                                                       : choice_cost_);
        const Effect::Kind effect = reads ? effect_of(thread.pending, seen, step.variant).kind : Effect::Kind::writes;
        if (effect == Effect::Kind::blocks ||
            (effect == Effect::Kind::writes && graph_.is_taken(thread.location, rank)))
          continue;
        if (cost + extra > left_ || is_allowed(thread, step, reads && effect == Effect::Kind::writes))
          leave_for_later(graph_.size(), step, cost + extra);
      }
    }
  }

  bool is_allowed(const Thread& thread, const Step& step, bool is_update) {
    if (!execution_.rules().keeps_seq_cst(thread, step)) return false;
    if (!is_update) return true;
    graph_.push(EventKind::read, thread.pending, step, thread.location);
    graph_.push(EventKind::update_write, thread.pending, step, thread.location);
    const bool is_consistent = execution_.rules().last_event_keeps_seq_cst();
    graph_.pop();
    graph_.pop();
    return is_consistent;
  }

  void leave_for_later(EventId length, const Step& step, int cost, bool stays_in_loop = false) {
    has_refused_ |= cost > left_;
    if (cost > left_) return;
    if (!this_run_) this_run_ = std::make_shared<Plan>();
    branches_.push_back({{this_run_, static_cast<std::size_t>(length), step}, left_ - cost, stays_in_loop});
  }

  Execution& execution_;
  Graph& graph_;
  SeenStates seen_;
  std::int64_t left_;  ///< Of the budget, in this run.
  int choice_cost_;
  bool has_refused_ = false;
  std::vector<Thread*> ready_;
  std::shared_ptr<Plan> this_run_;
  std::vector<PricedBranch> branches_;
};

}  // namespace

Progress search_interleavings(Execution& execution, const Bounds& bounds, std::uint32_t most_preemptions) {
  std::uint64_t no_limit = UINT64_MAX;
  // Each budget repeats the work of the last, which matters once the searches have stopped growing.
  std::optional<std::uint32_t> completed;
  for (std::int64_t budget = 0;;
       budget = std::min<std::int64_t>(budget < 4 ? budget + 1 : budget * 2, most_preemptions)) {
    InterleavingSearch search(execution, budget, 0);
    Progress progress = search.run(bounds, no_limit);
    if (progress.stop == Progress::Stop::exhausted) completed = static_cast<std::uint32_t>(budget);
    progress.preemptions_completed = completed;
    if (progress.stop != Progress::Stop::exhausted || budget == most_preemptions || !search.has_refused())
      return progress;
  }
}

Progress::Stop look_for_shallow_bug(Execution& execution, const Bounds& bounds) {
  constexpr int kDeepest = 3;
  std::uint64_t events_left = 1'000'000;
  for (int budget = 1; budget <= kDeepest && events_left != 0; ++budget) {
    const Progress::Stop stop =
        InterleavingSearch(execution, budget, 1).run({.deadline = bounds.deadline}, events_left).stop;
    // Ignore the verdict `error`, which an unfair schedule can cause by never letting a loop end. The main search finds
    // the real ones.
    if (stop == Progress::Stop::failure && execution.failure()->verdict == Verdict::error) break;
    if (stop != Progress::Stop::exhausted) return stop;
  }
  return Progress::Stop::exhausted;
}

}  // namespace ringside::explorer
