// Depth-first over execution graphs. A run takes the newest choice at every new event, and leaves the other choices,
// and the revisits, as plans for later runs. Only the plans along one path are alive, so memory stays flat.
#include <deque>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "explore/search/revisits.hpp"
#include "explore/search/search.hpp"

namespace ringside::explorer {
namespace {

/// The first steps of a plan, which many share, and one more.
struct Branch {
  std::shared_ptr<Plan> base;
  std::size_t length = 0;
  Step last;
};

class ExhaustiveSearch {
 public:
  explicit ExhaustiveSearch(Execution& execution) : execution_(execution), graph_(execution.graph()) {}

  Progress run(const Bounds& bounds) {
    // Every shard explores the same top of the tree, breadth first. Each then takes every Nth of the open branches.
    const std::size_t enough_to_deal = bounds.shard.count == 1 ? 0 : std::size_t{bounds.shard.count} * 64;
    const auto is_ours = [&](std::size_t number) { return number % bounds.shard.count == bounds.shard.index - 1; };
    for (std::size_t number = 0;; ++number) {
      const Ending ending = run_one();
      if ((ending == Ending::failed || is_ours(number)) && !progress_.count(ending)) return progress_;
      if (execution_.is_outdated()) return {Progress::Stop::outdated};
      if (branches_.empty() || branches_.size() >= enough_to_deal) break;
      if (!progress_.check_bounds(bounds)) return progress_;
      take(branches_.front());
      branches_.pop_front();
    }
    std::size_t dealt = 0;
    std::erase_if(branches_, [&](const Branch&) { return !is_ours(dealt++); });

    while (!branches_.empty() && progress_.check_bounds(bounds)) {
      take(branches_.back());
      branches_.pop_back();
      if (progress_.count(run_one()) && execution_.is_outdated()) return {Progress::Stop::outdated};
    }
    return progress_;
  }

 private:
  void take(const Branch& branch) {
    plan_.assign(branch.base->begin(), branch.base->begin() + static_cast<std::ptrdiff_t>(branch.length));
    plan_.push_back(branch.last);
  }

  Ending run_one() {
    const Ending ending = run_plan(execution_, plan_, true, [&] {
      for (Thread* const thread : execution_.threads().started()) prune_retry(*thread);
      while (Thread* const thread = execution_.is_running() ? next_thread(execution_) : nullptr) step(*thread);
    });
    if (this_run_) *std::exchange(this_run_, nullptr) = graph_.plan();
    return ending != Ending::failed && grows_without_end() ? Ending::failed : ending;
  }

  // If a spurious failure only makes its thread retry the operation, the execution without that failure covers this
  // one.
  void prune_retry(Thread& thread) {
    if (thread.status != Thread::Status::ready) return;
    if (thread.loop.retries_spurious_failure(1)) execution_.outcome().abandon();
    // After a spurious wake-up the thread has unlocked and locked its mutex, and is about to wait again. The other
    // threads still run, because one may revisit that lock and so let this thread see something new.
    if (thread.pending.action == Action::enqueue && thread.loop.retries_spurious_failure(3))
      thread.status = Thread::Status::pruned;
  }

  // A loop that changes something in every round has executions of every length, and the search would seem to hang.
  bool grows_without_end() {
    constexpr int kMostRecords = 1000;
    if (graph_.size() <= longest_) return false;
    longest_ = graph_.size();
    if (std::ranges::any_of(graph_.events(), [](const Event& event) { return event.step.loop == Loop::bounded; }) ||
        ++records_ != kMostRecords)
      return false;
    const ThreadNumber busiest = std::ranges::max(execution_.threads().started(), {}, [&](const Thread* thread) {
                                   return graph_.count_of(thread->number);
                                 })->number;
    if (stops_by_itself(busiest)) return false;
    execution_.outcome().fail(
        {Verdict::error,
         fmt::format(
             "the executions keep getting longer: thread {} loops until another stops it, and changes something "
             "each time; give the loop a bound or use the random search",
             busiest)});
    return true;
  }

  // Runs the last execution up to the middle of the thread's events, and from there that thread alone. Its loads keep
  // to their old values, so that nothing tells it to stop.
  bool stops_by_itself(ThreadNumber number) {
    Plan plan = graph_.plan();
    const auto is_middle = [&](const Event& event) {
      return event.thread() == number && event.index >= graph_.count_of(number) / 2 &&
             event.kind != EventKind::update_write;
    };
    plan.resize(std::ranges::find_if(graph_.events(), is_middle) - graph_.events().begin());
    execution_.begin();
    execution_.follow(plan, false);
    Thread* const thread = execution_.threads().find(number);
    const auto goes_on = [&] { return graph_.count_of(number) < kMaxEventsPerThread - 2; };
    while (execution_.is_running() && execution_.threads().can_step(*thread) && !thread->loop.is_repeating() &&
           goes_on()) {
      Step step = execution_.newest_step(*thread);
      if (thread->pending.action == Action::load)
        step.link = graph_.write_at(thread->location, execution_.rules().oldest_visible_to(*thread));
      execution_.apply(step);
    }
    const bool stops = goes_on();
    execution_.outcome().abandon();
    execution_.end();
    return stops;
  }

  void step(Thread& thread) {
    Step newest = execution_.newest_step(thread);
    if (!execution_.is_running()) return;
    if (thread.next_kind == EventKind::read) branch_on_read(thread, newest);
    if (thread.next_kind == EventKind::write) branch_on_write(thread, newest);
    if (thread.next_kind == EventKind::update_write) {
      revisit({newest, thread.location, thread.update_value, true});
      if (graph_.is_taken(thread.location, graph_.rank_of(newest.link))) return execution_.outcome().abandon();
      newest.unchecked = true;
    }
    execution_.apply(newest);
    execution_.probe_if_repeating(thread);
    prune_retry(thread);
  }

  void branch_on_read(Thread& thread, Step step) {
    const int newest = graph_.newest_rank(thread.location);
    for (int rank = execution_.rules().oldest_visible_to(thread); rank <= newest; ++rank) {
      step.link = graph_.write_at(thread.location, rank);
      const Value seen = graph_.value_at(thread.location, rank);
      const std::uint8_t variants = effect_of(thread.pending, seen, 0).variants;
      for (step.variant = rank == newest ? 1 : 0; step.variant < variants; ++step.variant) {
        const Effect effect = effect_of(thread.pending, seen, step.variant);
        // A read that blocks on an old value is not maximal, so no write could revisit it and it would stay blocked.
        if (effect.kind == Effect::Kind::blocks || !execution_.rules().keeps_seq_cst(thread, step)) continue;
        if (effect.kind == Effect::Kind::writes && graph_.is_taken(thread.location, rank)) {
          revisit_from_lost_update(thread, step, effect.written);
        } else {
          leave_for_later(step);
        }
      }
    }
  }

  // Two read-modify-writes cannot read the same write. So this read is of use only if its write revisits the other's
  // read, and those revisits can be worked out without running the body.
  void revisit_from_lost_update(const Thread& thread, const Step& read, Value written) {
    graph_.push(EventKind::read, thread.pending, read, thread.location);
    const std::uint32_t site = thread.site_of(EventKind::update_write);
    revisit({{.thread = read.thread, .link = read.link, .stamp = read.stamp + 1, .site = site},
             thread.location,
             written,
             true});
    graph_.pop();
  }

  void branch_on_write(Thread& thread, Step step) {
    revisit({step, thread.location, thread.pending.operand, false});
    for (int rank = execution_.rules().oldest_visible_to(thread); rank < graph_.newest_rank(thread.location); ++rank) {
      step.link = graph_.write_at(thread.location, rank);
      if (!graph_.is_taken(thread.location, rank) && execution_.rules().keeps_seq_cst(thread, step))
        leave_for_later(step);
    }
  }

  void leave_for_later(const Step& step) {
    if (!this_run_) this_run_ = std::make_shared<Plan>();
    branches_.push_back({this_run_, static_cast<std::size_t>(graph_.size()), step});
  }

  void revisit(const NewWrite& write) {
    add_revisits(graph_, write, revisits_);
    for (Plan& plan : revisits_) {
      const Branch branch{nullptr, plan.size() - 1, plan.back()};
      branches_.emplace_back(branch).base = std::make_shared<Plan>(std::move(plan));
    }
    revisits_.clear();
  }

  Execution& execution_;
  Graph& graph_;
  Progress progress_;
  Plan plan_;
  std::shared_ptr<Plan> this_run_;  ///< Filled in when the run ends, if a branch needs it.
  std::deque<Branch> branches_;
  std::vector<Plan> revisits_;
  EventId longest_ = 0;
  int records_ = 0;  ///< Executions that were longer than all before them.
};

}  // namespace

Progress search_exhaustively(Execution& execution, const Bounds& bounds) {
  return ExhaustiveSearch(execution).run(bounds);
}

}  // namespace ringside::explorer
