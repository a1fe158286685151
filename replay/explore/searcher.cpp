#include "explore/searcher.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "explore/report/failure_report.hpp"
#include "support/progress_line.hpp"
#include "support/wording.hpp"

namespace ringside::explorer {
namespace {

using Search = ExploreOptions::Search;
using Stop = Progress::Stop;

constexpr std::uint64_t kDefaultRandomExecutions = 10'000;

Bounds bounds_of(const ExploreOptions& options) {
  Bounds bounds{options.max_executions, std::nullopt, *options.shard};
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

Ending run_traced(Execution& execution, const Plan& plan) {
  execution.begin(true);
  execution.follow(plan, false);
  // An error can lie in a step that was never taken, such as one thread too many.
  if (Thread* const next = execution.is_running() ? next_thread(execution) : nullptr) {
    const Step step = execution.newest_step(*next);
    if (next->next_kind == EventKind::spawn) execution.apply(step);
    execution.outcome().abandon();
  }
  return execution.end();
}

Searcher::Searcher(Execution& execution, const Subject& subject, ExploreOptions options)
    : execution_(execution), options_(std::move(options)) {
  execution.prepare(subject);
}

// Only a traced run knows where the earlier access of a race was made.
bool Searcher::accepts_failure() {
  const Failure found = *execution_.failure();
  if (found.verdict != Verdict::data_race || !execution_.races().is_in_use()) return false;
  if (run_traced(execution_, execution_.graph().plan()) != Ending::failed ||
      execution_.failure()->verdict != found.verdict) {
    execution_.outcome().fail(found);
    return false;
  }
  const TracePoint& one = execution_.tracer().point(execution_.failure()->parties[0].trace);
  const TracePoint& other = execution_.tracer().point(execution_.failure()->parties[1].trace);
  if (!execution_.races().learn(one, other)) return false;
  const std::string text =
      fmt::format("a race is accepted between the access{} and the one{}; they are explored as relaxed atomics",
                  describe_site(one.frames), describe_site(other.frames));
  if (std::ranges::count(accepted_, text) == 0) accepted_.push_back(text);
  return true;
}

Progress Searcher::run() {
  Bounds bounds = bounds_of(options_);
  support::ProgressLine line;
  if (const support::Progress show = line.callback())
    bounds.on_progress = [show](std::uint64_t executions) { show("exploring", executions, 0); };
  while (true) {
    execution_.free_lists().start_over();
    const Progress progress = options_.search == Search::exhaustive
                                  ? search_exhaustively(execution_, bounds)
                                  : search_randomly(execution_, bounds, *options_.seed);
    if (progress.stop != Stop::outdated && (progress.stop != Stop::failure || !accepts_failure())) return progress;
    // The other shards may not have learned the same, and then the parts would not add up to the whole.
    if (options_.search == Search::exhaustive) options_.shard = bounds.shard = ExploreOptions::Shard{};
  }
}

std::string Searcher::describe_search() const {
  const std::string shard =
      is_whole() ? "" : fmt::format(", shard {}/{}", options_.shard->index, options_.shard->count);
  return (options_.search == Search::exhaustive ? "exhaustive search"
                                                : fmt::format("random search with seed {}", *options_.seed)) +
         shard;
}

std::string Searcher::describe_stop(const Progress& progress) const {
  if (progress.stop == Stop::execution_bound) return "stopped by the bound on executions";
  if (progress.stop == Stop::time_bound) return "stopped by the bound on time";
  const bool has_unseen = execution_.warnings().has_unseen();
  std::string text = has_unseen ? "finished" : "complete";
  if (!is_whole()) text += " for this shard";
  if (has_unseen) text += ", but the body runs code that the explorer cannot see";
  if (execution_.loops().cut_a_long_loop())
    return text + ", but a loop of more than 4,096 rounds saw no new value after those";
  return text + (execution_.loops().cut_a_counting_spin()
                     ? ", with a spin that counts or reads the clock cut to two rounds"
                     : "");
}

std::vector<std::string> Searcher::warnings() const {
  std::vector<std::string> texts;
  for (const Warning& warning : execution_.warnings().all())
    texts.push_back(support::printable(warning.message) + describe_site(warning.site));
  texts.insert(texts.end(), accepted_.begin(), accepted_.end());
  return texts;
}

}  // namespace ringside::explorer
