// The exhaustive search from start to end: its shard, a look for shallow bugs, and its jobs.
#include "explore/search/estimate.hpp"
#include "explore/search/interleavings.hpp"
#include "explore/search/jobs.hpp"
#include "explore/search/walk.hpp"

namespace ringside::explorer {
namespace {

// A search that is still going after this many events is a long one, and worth a look for shallow bugs and the cost of
// forking jobs.
constexpr std::uint64_t kEventsOfAShortSearch = 1'000'000;

/// Every shard explores the same top of the tree, breadth first. Each then takes every Nth of the open branches.
Progress deal_to_shards(Execution& execution, Walk& walk, const Bounds& bounds) {
  Progress progress;
  std::deque<Branch>& branches = walk.branches();
  const std::size_t enough_to_deal = bounds.shard.count == 1 ? 0 : std::size_t{bounds.shard.count} * 64;
  const auto is_ours = [&](std::size_t number) { return number % bounds.shard.count == bounds.shard.index - 1; };
  Plan plan;
  for (std::size_t number = 0;; ++number) {
    const Ending ending = walk.run(plan);
    if ((ending == Ending::failed || (is_ours(number) && walk.was_begun())) && !progress.count(ending)) return progress;
    if (execution.is_outdated()) return {Progress::Stop::outdated};
    if (branches.empty() || branches.size() >= enough_to_deal) break;
    if (!progress.check_bounds(bounds)) return progress;
    branches.front().copy_to(plan);
    branches.pop_front();
  }
  if (bounds.shard.count != 1) execution.memory().hidden_accesses().note_shards_have_parted();
  std::size_t dealt = 0;
  std::erase_if(branches, [&](const Branch&) { return !is_ours(dealt++); });
  return progress;
}

/// Returns true if there is more to do after that many events.
bool walk_on(Execution& execution, Walk& walk, const Bounds& bounds, Progress& progress, std::uint64_t most_events) {
  for (std::uint64_t events = 0; !walk.branches().empty() && progress.check_bounds(bounds);
       events += execution.graph().size()) {
    if (events >= most_events) return true;
    const Ending ending = walk.run_next();
    if (walk.was_begun() && !progress.count(ending)) break;
    if (execution.is_outdated()) progress.stop = Progress::Stop::outdated;
  }
  return false;
}

/// A depth-first search that is cut short has seen one corner of the executions. So if this one is unlikely to finish
/// by its deadline, much of the time goes to a search that raises a bound on preemptions step by step.
Progress raise_a_bound_if_hopeless(Execution& execution, const Bounds& bounds, double executions_a_second) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kSampleWidth = 500;
  const std::optional<double> total = estimate_executions(execution, kSampleWidth);
  const std::chrono::duration<double> left = *bounds.deadline - Clock::now();
  const double share_of_time_needed = total ? *total / executions_a_second / bounds.jobs / left.count() : 1;
  if (share_of_time_needed < 0.5) return {};
  // The estimate may be several times too high.
  const double share = share_of_time_needed < 10 ? 0.15 : 0.85;
  const Clock::time_point end = Clock::now() + std::chrono::duration_cast<Clock::duration>(left * share);
  const Progress bounded = search_interleavings(execution, {.deadline = end}, UINT32_MAX);
  // Ignore the verdict `error`, which an unfair schedule can cause by never letting a loop end. The exhaustive search
  // finds the real ones.
  const bool has_found_more =
      bounded.stop == Progress::Stop::outdated ||
      (bounded.stop == Progress::Stop::failure && execution.failure()->verdict != Verdict::error);
  return {.stop = has_found_more ? bounded.stop : Progress::Stop::exhausted,
          .preemptions_completed = bounded.preemptions_completed};
}

}  // namespace

Progress search_exhaustively(Execution& execution, Bounds& bounds) {
  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  Walk walk(execution);
  Progress progress = deal_to_shards(execution, walk, bounds);
  if (progress.stop != Progress::Stop::exhausted) return progress;
  if (walk_on(execution, walk, bounds, progress, kEventsOfAShortSearch)) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    progress.stop = look_for_shallow_bug(execution, bounds);
    if (progress.stop == Progress::Stop::exhausted && bounds.may_raise_a_bound) {
      const Progress bounded =
          raise_a_bound_if_hopeless(execution, bounds, static_cast<double>(progress.executions + 1) / spent.count());
      progress.stop = bounded.stop;
      progress.preemptions_completed = bounded.preemptions_completed;
    }
    if (progress.stop == Progress::Stop::failure) ++progress.executions;
    // A bound on executions picks the first ones in order, which jobs do not run first.
    if (progress.stop == Progress::Stop::exhausted && bounds.jobs > 1 && !bounds.executions) {
      share_out(execution, walk, bounds, progress);
    } else {
      walk_on(execution, walk, bounds, progress, UINT64_MAX);
    }
  }
  // The other shards may not have learned the same, and then the parts would not add up to the whole.
  if (progress.stop == Progress::Stop::outdated) bounds.shard = {};
  return progress;
}

}  // namespace ringside::explorer
