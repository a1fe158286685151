#include "explore/searcher.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "explore/report/failure_report.hpp"
#include "explore/report/search_meter.hpp"
#include "explore/search/estimate.hpp"
#include "explore/search/interleavings.hpp"
#include "support/wording.hpp"

namespace ringside::explorer {
namespace {

using Search = ExploreOptions::Search;
using Stop = Progress::Stop;

constexpr std::uint64_t kDefaultRandomExecutions = 10'000;

Bounds bounds_of(const ExploreOptions& options) {
  Bounds bounds{options.max_executions, std::nullopt, *options.shard, options.jobs.value_or(1)};
  if (options.max_time)
    bounds.deadline = std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::nanoseconds>(std::min(
                                                             *options.max_time, {1e9 * std::chrono::seconds(1)}));
  if (options.search == Search::exhaustive) return bounds;
  if (!bounds.executions && !bounds.deadline) bounds.executions = kDefaultRandomExecutions;
  // The shards share the random search's executions out.
  if (bounds.executions)
    bounds.executions = (*bounds.executions + bounds.shard.count - bounds.shard.index) / bounds.shard.count;
  return bounds;
}

}  // namespace

Subject subject_of(const Check& check, OrderSites* sites) {
  const ExploreOptions& options = check.options;
  Subject subject{.body = check.body,
                  .spurious_failures = options.spurious_failures,
                  .fresh_globals = options.fresh_globals,
                  .reuse_addresses = options.reuse_addresses,
                  .fails_on_leak = options.fail_on_leak,
                  .is_exhaustive = options.search == ExploreOptions::Search::exhaustive && !options.max_preemptions,
                  .timeouts_only_when_stuck = options.timeouts_only_when_stuck,
                  .trusted_calls = options.trusted_calls,
                  .accepted_races = options.accepted_races,
                  .racy_sites = check.racy_sites,
                  .referee = check.referee};
  if (sites != nullptr)
    subject.reorder = [sites](const Thread& thread, Operation& operation) { sites->visit(thread, operation); };
  return subject;
}

Ending run_traced(Execution& execution, const Plan& plan) {
  execution.begin(true);
  execution.follow(plan);
  // An error can lie in a step that was never taken, such as one thread too many.
  if (Thread* const next = execution.is_running() ? next_thread(execution) : nullptr) {
    const Step step = execution.newest_step(*next);
    if (next->next_kind == EventKind::spawn) execution.apply(step);
    execution.outcome().abandon();
  }
  return execution.end();
}

Searcher::Searcher(Execution& execution, const Subject& subject, ExploreOptions options)
    : execution_(execution),
      options_(std::move(options)),
      // OrderSites and a Referee record every step, and snapshots do not save those records.
      uses_snapshots_(!subject.reorder && subject.referee == nullptr) {
  execution.prepare(subject);
  // OrderSites must see every operation, and would miss those of forked jobs.
  if (subject.reorder) options_.jobs = 1;
  if (is_bounded()) options_.shard = ExploreOptions::Shard{};
}

// Only a traced run knows where the earlier access of a race was made.
bool Searcher::accepts_failure() {
  const Failure found = *execution_.failure();
  if (found.verdict != Verdict::data_race || !execution_.runtime().races().is_in_use()) return false;
  if (run_traced(execution_, execution_.graph().plan()) != Ending::failed ||
      execution_.failure()->verdict != found.verdict) {
    execution_.outcome().fail(found);
    return false;
  }
  const TracePoint& one = execution_.tracer().point(execution_.failure()->parties[0].trace);
  const TracePoint& other = execution_.tracer().point(execution_.failure()->parties[1].trace);
  if (!execution_.runtime().races().learn(one, other)) return false;
  const std::string text =
      fmt::format("a race is accepted between the access{} and the one{}; they are explored as relaxed atomics",
                  describe_site(one.frames), describe_site(other.frames));
  if (std::ranges::count(accepted_, text) == 0) accepted_.push_back(text);
  return true;
}

// The failure may be due to what an earlier execution left in a global, or to state in a library that a snapshot did
// not restore. Then the search must start over without that.
bool Searcher::fails_from_a_fresh_start() {
  OutsideMemory& outside = execution_.memory().outside();
  if (outside.has_learned()) return false;
  leftovers_ = outside.remove_leftovers();
  outside.undo_everything(true);
  const bool suspects_globals = outside.inherited_a_global();
  const bool suspects_snapshots = uses_snapshots_ && execution_.snapshots().has_resumed();
  if (!suspects_globals && !suspects_snapshots) return true;
  const Failure found = *execution_.failure();
  const Plan plan = execution_.graph().plan();
  const Ending ending =
      found.verdict == Verdict::error ? run_traced(execution_, plan) : run_plan(execution_, plan, 0, [&] {
        if (next_thread(execution_) != nullptr) execution_.outcome().abandon();
      });
  if (ending == Ending::failed && execution_.failure()->message == found.message) return true;
  if (suspects_globals) {
    outside.put_back_inherited_globals();
  } else {
    OutsideMemory::write_back(leftovers_);
    uses_snapshots_ = false;
  }
  return false;
}

Progress Searcher::search_once(Bounds& bounds) {
  execution_.start_over();
  leftovers_.clear();
  execution_.memory().outside().undo_everything(execution_.subject().leaves_no_trace);
  if (options_.search == Search::random) return search_randomly(execution_, bounds, *options_.seed);
  execution_.snapshots().turn(uses_snapshots_);
  const Progress progress = is_bounded() ? search_interleavings(execution_, bounds, *options_.max_preemptions)
                                         : search_exhaustively(execution_, bounds);
  execution_.snapshots().turn(false);
  return progress;
}

Progress Searcher::run(std::optional<std::uint64_t> most_work) {
  Bounds bounds = bounds_of(options_);
  const bool is_exhaustive = options_.search == Search::exhaustive && !is_bounded();
  SearchMeter meter(execution_, is_exhaustive ? 1.0 / bounds.shard.count : 0);
  bounds.may_raise_a_bound = bounds.deadline && !bounds.executions && !most_work && is_whole();
  bounds.on_progress = [&](std::uint64_t executions) { meter.show(executions); };
  while (true) {
    if (most_work) bounds.work = execution_.work() + *most_work;
    const Progress progress = search_once(bounds);
    options_.shard = bounds.shard;
    if (progress.stop == Stop::failure ? fails_from_a_fresh_start() && !accepts_failure()
                                       : progress.stop != Stop::outdated)
      return progress;
    // The other shards may not learn the same, and then the parts would not add up to the whole.
    if (is_exhaustive && progress.stop == Stop::failure) bounds.shard = {};
  }
}

std::string Searcher::describe_search() const {
  if (is_bounded()) return "bounded search";
  const std::string shard =
      is_whole() ? "" : fmt::format(", shard {}/{}", options_.shard->index, options_.shard->count);
  return (options_.search == Search::exhaustive ? "exhaustive search"
                                                : fmt::format("random search with seed {}", *options_.seed)) +
         shard;
}

std::string Searcher::describe_stop(const Progress& progress) const {
  std::string text = execution_.runtime().warnings().has_unseen() ? "finished" : "complete";
  if (progress.stop != Stop::exhausted) {
    const std::string stop =
        progress.stop == Stop::time_bound ? "stopped by the bound on time" : "stopped by the bound on executions";
    if (!progress.preemptions_completed) return stop;
    text =
        fmt::format("{}, and {} up to {}", stop, text, support::counted(*progress.preemptions_completed, "preemption"));
  } else if (is_bounded()) {
    text += " up to " + support::counted(*options_.max_preemptions, "preemption");
  }
  if (!is_whole()) text += " for this shard";
  for (const std::string& caveat : caveats()) text += caveat;
  return text;
}

std::vector<std::string> Searcher::caveats() const {
  std::vector<std::string> clauses;
  if (execution_.runtime().warnings().has_unseen())
    clauses.emplace_back(", but the body runs code that the explorer cannot see");
  if (execution_.loops().cut_a_long_loop()) {
    clauses.emplace_back(", but a loop of more than 4,096 rounds saw no new value after its second");
  } else if (execution_.loops().cut_a_counting_spin()) {
    clauses.emplace_back(", with a spin that counts or reads the clock cut to two rounds");
  }
  return clauses;
}

std::string Searcher::describe_effort(const Progress& progress) const {
  constexpr std::uint64_t kRunsWorthAWord = 1000;
  if (options_.search != Search::exhaustive || is_bounded() ||
      progress.executions + progress.redundant < kRunsWorthAWord)
    return {};
  std::string text =
      progress.redundant == 0 ? "" : support::counted(progress.redundant, "more run") + " turned out redundant.\n";
  if (progress.stop == Stop::exhausted) return text;
  const double done = static_cast<double>(progress.executions);
  // The estimate should cost a fraction of the search.
  const std::size_t width = std::clamp<std::size_t>(progress.executions / 200, 100, 2000);
  const double total = estimate_executions(execution_, width).value_or(0) / options_.shard->count;
  if (total > done) {
    text +=
        fmt::format("That is roughly {} of {} executions. ",
                    total < 100 * done ? fmt::format("{:.0f}%", 100 * done / total) : "1 in " + roughly(total / done),
                    roughly(total));
  }
  return text + "To see more of them, try jobs, max_preemptions, run_symmetric, the random search or a smaller body.\n";
}

std::vector<std::string> Searcher::warnings() const {
  std::vector<std::string> texts;
  for (const Warning& warning : execution_.runtime().warnings().all())
    texts.push_back(support::printable(warning.message) + describe_site(warning.site));
  if (execution_.memory().assembly_rules().learned().volatile_is_atomic)
    texts.emplace_back(
        "the body has inline assembly for x86, so its volatile accesses are explored as x86's loads and stores");
  texts.insert(texts.end(), accepted_.begin(), accepted_.end());
  return texts;
}

}  // namespace ringside::explorer
