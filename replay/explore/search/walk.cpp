#include "explore/search/walk.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "explore/search/rehearsals.hpp"
#include "explore/search/scheduler.hpp"

namespace ringside::explorer {

Ending Walk::run(const Plan& plan) {
  plan_ = plan;
  return run_one();
}

Ending Walk::run_next() {
  branches_.back().copy_to(plan_);
  branches_.pop_back();
  return run_one();
}

Ending Walk::run_one() {
  // A revisit's write and read. All steps before them have been taken in an earlier run.
  constexpr std::size_t kNewSteps = 2;
  was_begun_ = false;
  const Ending ending = run_plan(execution_, plan_, kNewSteps, [&] { go_on(); });
  was_begun_ |= ending != Ending::redundant;
  if (this_run_) *std::exchange(this_run_, nullptr) = graph_.plan();
  if (ending == Ending::complete) rehearse(execution_);
  return ending != Ending::failed && !execution_.is_outdated() && grows_without_end() ? Ending::failed : ending;
}

void Walk::go_on() {
  for (Thread* const thread : execution_.threads().started()) prune_retry(*thread);
  while (Thread* const thread = execution_.is_running() ? schedule(execution_) : nullptr) {
    was_begun_ = true;
    step(*thread);
  }
}

// If a spurious failure only makes its thread retry the operation, the execution without that failure covers this
// one.
void Walk::prune_retry(Thread& thread) {
  if (thread.status != Thread::Status::ready) return;
  if (thread.loop.retries_spurious_failure(1)) {
    execution_.failed_rounds().note_retry(thread);
    execution_.outcome().abandon();
  }
  // After a spurious wake-up the thread has unlocked and locked its mutex, and is about to wait again. The other
  // threads still run, because one may revisit that lock and so let this thread see something new.
  if (thread.pending.action == Action::enqueue && thread.loop.retries_spurious_failure(3))
    thread.status = Thread::Status::pruned;
}

// A loop that changes something in every round has executions of every length, and the search would seem to hang.
bool Walk::grows_without_end() {
  constexpr int kMostNewMaxima = 1000;
  if (graph_.size() <= longest_) return false;
  longest_ = graph_.size();
  if (std::ranges::any_of(graph_.events(), [](const Event& event) { return event.step.loop == Loop::bounded; }) ||
      ++new_maxima_ != kMostNewMaxima)
    return false;
  const ThreadNumber busiest = std::ranges::max(execution_.threads().started(), {}, [&](const Thread* thread) {
                                 return graph_.count_of(thread->number);
                               })->number;
  if (stops_by_itself(busiest)) return false;
  execution_.outcome().fail(
      {Verdict::error,
       fmt::format("the executions keep getting longer: thread {} loops until another stops it, and changes something "
                   "each time; give the loop a bound or use the random search",
                   busiest)});
  return true;
}

// Runs the last execution up to the middle of the thread's events, and from there that thread alone. Its loads keep
// to their old values, so that nothing tells it to stop.
bool Walk::stops_by_itself(ThreadNumber number) {
  Plan plan = graph_.plan();
  const auto is_middle = [&](const Event& event) {
    return event.thread() == number && event.index >= graph_.count_of(number) / 2 &&
           event.kind != EventKind::update_write;
  };
  plan.resize(std::ranges::find_if(graph_.events(), is_middle) - graph_.events().begin());
  execution_.begin();
  execution_.follow(plan);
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

void Walk::step(Thread& thread) {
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
  execution_.examine_loop(thread);
  prune_retry(thread);
}

void Walk::branch_on_read(Thread& thread, Step step) {
  const int newest = graph_.newest_rank(thread.location);
  const int oldest = execution_.rules().oldest_visible_to(thread);
  const std::uint64_t state =
      oldest == newest && !thread.pending.may_be_spurious ? 0 : execution_.failed_rounds().key_of(thread);
  for (int rank = oldest; rank <= newest; ++rank) {
    step.link = graph_.write_at(thread.location, rank);
    const Value seen = graph_.value_at(thread.location, rank);
    if (rank != newest && seen != graph_.value_at(thread.location, rank + 1) &&
        execution_.failed_rounds().is_known_idle(state, seen))
      continue;
    const std::uint8_t variants = effect_of(thread.pending, seen, 0).variants;
    for (step.variant = rank == newest ? 1 : 0; step.variant < variants; ++step.variant) {
      if (step.variant != 0 && execution_.failed_rounds().is_known_retry(state, seen)) continue;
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
void Walk::revisit_from_lost_update(const Thread& thread, const Step& read, Value written) {
  graph_.push(EventKind::read, thread.pending, read, thread.location);
  const std::uint32_t site = thread.site_of(EventKind::update_write);
  revisit({{.thread = read.thread, .link = read.link, .stamp = read.stamp + 1, .site = site},
           thread.location,
           written,
           true});
  graph_.pop();
}

void Walk::branch_on_write(Thread& thread, Step step) {
  revisit({step, thread.location, thread.pending.operand, false});
  for (int rank = execution_.rules().oldest_visible_to(thread); rank < graph_.newest_rank(thread.location); ++rank) {
    step.link = graph_.write_at(thread.location, rank);
    if (!graph_.is_taken(thread.location, rank) && execution_.rules().keeps_seq_cst(thread, step))
      leave_for_later(step);
  }
}

void Walk::leave_for_later(const Step& step) {
  if (!this_run_) this_run_ = std::make_shared<Plan>();
  branches_.push_back({this_run_, static_cast<std::size_t>(graph_.size()), step});
}

void Walk::revisit(const NewWrite& write) {
  add_revisits(graph_, write, latest_worth_revisiting(execution_, write), revisits_);
  for (Plan& plan : revisits_) {
    if (swaps_symmetric_threads(write, plan)) continue;
    const Branch branch{nullptr, plan.size() - 1, plan.back()};
    branches_.emplace_back(branch).base = std::make_shared<Plan>(std::move(plan));
  }
  revisits_.clear();
}

// Symmetric threads make their first operations in the order in which they were started. Only a revisit of an earlier
// thread's first read by a later thread's first update would reverse that order. It is skipped, since it gives the same
// executions with the two threads swapped.
bool Walk::swaps_symmetric_threads(const NewWrite& write, const Plan& plan) const {
  const Thread& writer = execution_.threads()[write.step.thread];
  const ThreadNumber reader = plan.back().thread;
  return (writer.earlier_symmetric >> reader & 1) != 0 && write.is_update &&
         graph_.count_of(writer.number) == writer.first_index + 1 &&
         std::ranges::count(plan, reader, &Step::thread) == execution_.threads()[reader].first_index + 1;
}

}  // namespace ringside::explorer
