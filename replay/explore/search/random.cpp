// Probabilistic concurrency testing (Burckhardt et al., ASPLOS 2010), with stale reads.
//
// Threads get random priorities, the highest that can step does, and at a few random steps the running one drops to the
// bottom. A bug that needs d orderings is then hit with a probability that depends on d and the run's length, and not
// on the number of interleavings. That chance is tiny when d is large, as it is for ABA among three threads, so in half
// of the executions the priorities are also drawn afresh every few steps. Each execution also draws how often a read is
// stale, or a write is ordered before the newest.
#include <array>
#include <limits>

#include "explore/search/rehearsals.hpp"
#include "explore/search/search.hpp"
#include "explore/search/turns.hpp"

namespace ringside::explorer {
namespace {

/// SplitMix64, which costs nothing to seed for each execution.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9E37'79B9'7F4A'7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58'476D'1CE4'E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D0'49BB'1331'11EB;
    return mixed ^ mixed >> 31;
  }
  int below(int bound) { return static_cast<int>((next() >> 32) * static_cast<std::uint64_t>(bound) >> 32); }

 private:
  std::uint64_t state_;
};

constexpr int kMostChanges = 4;

class RandomRun {
 public:
  RandomRun(Execution& execution, std::uint64_t seed, int expected_length)
      : execution_(execution), graph_(execution.graph()), random_(seed) {
    constexpr std::array kStaleOneIn{2, 2, 4, 16, 1 << 30};
    stale_one_in_ = kStaleOneIn[random_.below(kStaleOneIn.size())];
    repeats_before_demotion_ = random_.below(2) == 0 ? 0 : 40;
    constexpr std::array kReshuffleOneIn{0, 0, 0, 2, 3, 6};
    reshuffle_one_in_ = kReshuffleOneIn[random_.below(kReshuffleOneIn.size())];
    // A loop is seen to spin only if it is left to repeat itself.
    last_reshuffle_ = 2 * expected_length + 100;
    priority_salt_ = random_.next();
    change_points_.fill(std::numeric_limits<int>::max());
    for (int change = random_.below(kMostChanges + 1); change-- != 0;)
      change_points_[change] = 1 + random_.below(expected_length);
    std::ranges::sort(change_points_);
  }

  void go_on() {
    Thread* running = nullptr;
    for (int streak = 0; execution_.is_running(); ++streak) {
      // A thread that works until another tells it to stop must give that other thread a turn.
      constexpr int kLongestStreak = 400;
      if (running != nullptr && running->status != Thread::Status::mid_update &&
          (streak >= kLongestStreak || is_change_point() ||
           (running->loop.is_repeating() && running->loop.repeats() >= repeats_before_demotion_))) {
        demoted_[running->number] = ++demotions_;
        running = nullptr;
      }
      if (reshuffle_one_in_ != 0 && graph_.size() <= last_reshuffle_ && random_.below(reshuffle_one_in_) == 0) {
        priority_salt_ = random_.next();
        demoted_.fill(0);
        running = nullptr;
      }
      if (running == nullptr || !can_go(execution_, *running)) {
        running = choose();
        streak = 0;
      }
      constexpr int kStepsBetweenHangChecks = 1024;
      if (running == nullptr ? execution_.stuck_judge().is_redundant()
                             : (graph_.size() + 1) % kStepsBetweenHangChecks == 0)
        drop_if_all_may_wait();
      if (running == nullptr || !execution_.is_running()) return;
      const bool may_free_another = step(*running);
      if (may_free_another && running->status != Thread::Status::mid_update) running = choose();
    }
  }

  [[nodiscard]] bool ended_in_allowed_wait() const { return ended_in_allowed_wait_; }

 private:
  // Two threads that poll under one lock overwrite each other's writes for ever. Drop the execution if the referee says
  // that their calls are allowed to wait.
  void drop_if_all_may_wait() {
    Referee* const referee = execution_.subject().referee;
    ended_in_allowed_wait_ = referee != nullptr && execution_.is_running() &&
                             execution_.threads().started().size() > 2 && !referee->judge_hang({});
    if (ended_in_allowed_wait_) execution_.outcome().abandon();
  }

  [[nodiscard]] bool is_change_point() {
    if (change_points_[changes_made_] > graph_.size()) return false;
    ++changes_made_;
    return true;
  }

  [[nodiscard]] std::int64_t priority_of(const Thread& thread) const {
    if (demoted_[thread.number] != 0) return -demoted_[thread.number];
    return static_cast<std::int64_t>(Random(priority_salt_ + thread.number).next() >> 1);
  }

  Thread* choose() {
    Thread* best = nullptr;
    bool all_idle = true;
    for (Thread* const thread : execution_.threads().started()) {
      if (thread->status == Thread::Status::mid_update) return thread;
      if (!can_go(execution_, *thread)) continue;
      all_idle = all_idle && is_idle(*thread);
      if (best == nullptr || priority_of(*thread) > priority_of(*best)) best = thread;
    }
    if (best != nullptr && !all_idle) return best;
    if (time_out_a_wait(execution_)) return execution_.is_running() ? choose() : nullptr;
    settle_stuck_threads(execution_);
    return nullptr;
  }

  [[nodiscard]] bool is_idle(const Thread& thread) const {
    constexpr std::uint32_t kRepeatsBeforeProbing = 100;
    return thread.loop.repeats() >= kRepeatsBeforeProbing && !thread.in_bounded_loop &&
           !execution_.stuck_judge().waits_on_old_value(thread);
  }

  /// Returns whether the step may have let another thread go on.
  bool step(Thread& thread) {
    Step step = execution_.newest_step(thread);
    if (!execution_.is_running()) return false;
    const bool is_plain_atomic = is_atomic_or_fence(thread.pending.action);
    if (begins_access(thread.next_kind) && (!thread.loop.is_repeating() || is_choice(thread.pending.action)))
      vary(thread, step);
    execution_.apply(step);
    return !is_plain_atomic;
  }

  void vary(Thread& thread, Step& step) {
    const bool reads = thread.next_kind == EventKind::read;
    const int newest = graph_.newest_rank(thread.location);
    Step varied = step;
    int rank = newest;
    if (newest != 0 && random_.below(reads ? stale_one_in_ : stale_one_in_ / 2 * 3) == 0) {
      const int oldest = execution_.rules().oldest_visible_to(thread);
      if (oldest < newest) rank = oldest + random_.below(newest - oldest);
      varied.link = graph_.write_at(thread.location, rank);
    }
    if (reads) {
      const Value seen = graph_.value_at(thread.location, rank);
      const Effect effect = effect_of(thread.pending, seen, 0);
      if (effect.variants > 1 && (!thread.pending.may_be_spurious || random_.below(4) == 0))
        varied.variant = static_cast<std::uint8_t>(random_.below(effect.variants));
      if (rank != newest && effect.kind != Effect::Kind::reads) return;
      if (effect_of(thread.pending, seen, varied.variant).kind == Effect::Kind::blocks) return;
    } else if (graph_.is_taken(thread.location, rank)) {
      return;
    }
    if (rank == newest || execution_.rules().keeps_seq_cst(thread, varied)) step = varied;
  }

  Execution& execution_;
  Graph& graph_;
  Random random_;
  int stale_one_in_ = 0;
  int reshuffle_one_in_ = 0;  ///< Or 0 for never.
  EventId last_reshuffle_ = 0;
  std::uint32_t repeats_before_demotion_ = 0;  ///< How long a thread keeps its priority while it repeats itself.
  std::uint64_t priority_salt_ = 0;
  std::array<int, kMostChanges + 1> change_points_{};  ///< Ascending; the last is never reached.
  std::size_t changes_made_ = 0;
  std::array<std::int32_t, kMaxThreads> demoted_{};
  std::int32_t demotions_ = 0;
  bool ended_in_allowed_wait_ = false;
};

}  // namespace

Progress search_randomly(Execution& execution, const Bounds& bounds, std::uint64_t seed) {
  Progress progress;
  int expected_length = 1;
  // Execution 0 gives the expected length. Every shard runs it, so that a number means the same execution in all
  // shards.
  for (std::uint64_t number = 0;; ++number) {
    const bool is_ours = number % bounds.shard.count == bounds.shard.index - 1;
    if (!is_ours && number != 0) continue;
    if (is_ours && !progress.check_bounds(bounds)) return progress;
    RandomRun run(execution, Random(seed).next() + number * 0x632B'E59B'D9B4'E019, expected_length);
    Ending ending = run_plan(execution, {}, 0, [&] { run.go_on(); });
    if (number == 0) expected_length = std::max(1, execution.graph().size());
    if (ending == Ending::complete) rehearse(execution, number);
    if (ending != Ending::failed && execution.memory().has_learned()) return {Progress::Stop::outdated};
    if (ending == Ending::redundant && (run.ended_in_allowed_wait() || execution.stuck_judge().has_pruned_thread())) {
      // Dropped executions have a bound of their own, in case an assumption never holds.
      constexpr std::uint64_t kMostDroppedForEach = 100;
      if (bounds.executions && progress.redundant / kMostDroppedForEach >= *bounds.executions)
        progress.stop = Progress::Stop::execution_bound;
    } else if (ending == Ending::redundant) {
      execution.outcome().fail(
          {Verdict::error,
           "threads keep undoing each other's writes, and the random search cannot tell whether that ends"});
      ending = Ending::failed;
    }
    if ((is_ours || ending == Ending::failed) && !progress.count(ending)) return progress;
  }
}

}  // namespace ringside::explorer
