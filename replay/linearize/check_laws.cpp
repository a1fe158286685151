// A linearizability check from start to finish: its campaign or its replay, and what it says.
#include <sstream>
#include <system_error>

#include <fmt/format.h>
#include <ringside/linearizable.hpp>

#include "explore/entry.hpp"
#include "linearize/campaign.hpp"
#include "support/wording.hpp"

namespace ringside::linearize {
namespace {

using explorer::Check;
using explorer::Verdict;

/// Calls `use` with a check whose body is the scenario.
template <typename Use>
ExploreResult with_check(const Laws& laws, Trials& trials, const Scenario& scenario, const ExploreOptions& options,
                         Use use) {
  Predictions predictions(laws);
  const bool is_predicted = [&] {
    const explorer::Turn turn(false);
    return trials.predict(scenario, predictions, std::nullopt);
  }();
  ScenarioRun run(laws, scenario, predictions);
  const Check check = trials.check_of(run, options);
  return is_predicted ? use(check)
                      : explorer::error(check, 0, "the structure now fails on one thread; search again to see how");
}

ExploreResult replay_laws(const Laws& laws, const Check& check, const std::string& path) {
  try {
    const Scenario scenario = scenario_from(laws, log::read_schedule(path).calls);
    Trials trials(laws, check);
    return with_check(laws, trials, scenario, check.options,
                      [&](const Check& saved) { return explorer::replay(saved, path); });
  } catch (const log::InputError& problem) {
    return explorer::bad_schedule(path, problem);
  }
}

ExploreResult report_counterexample(const Laws& laws, const Check& check, Trials& trials, const Coverage& coverage) {
  const Counterexample& found = *coverage.counterexample;
  const std::size_t calls = found.scenario.calls.size();
  const ExploreResult result = with_check(laws, trials, found.scenario, found.options, [&](Check shrunk) {
    shrunk.how_found =
        fmt::format("Found with seed {} in scenario {}, after {}{}.", *check.options.seed,
                    fmt::group_digits(coverage.scenarios), support::counted(coverage.executions, "execution"),
                    calls == coverage.calls_before_shrinking
                        ? ""
                        : fmt::format(", and shrunk from {} calls to {}", coverage.calls_before_shrinking, calls));
    return explorer::search(shrunk);
  });
  if (result.ok()) {
    return explorer::error(check, coverage.executions,
                           "a scenario failed, but not when it was searched again; the structure depends on state "
                           "outside itself, so try fresh_globals",
                           trials.note());
  }
  return {{},
          result.verdict(),
          false,
          coverage.executions,
          result.schedule(),
          (std::ostringstream() << result).str(),
          result.warnings()};
}

std::string describe_completeness(const ExploreOptions& options, const Trials& trials, const Coverage& coverage) {
  if (options.search == ExploreOptions::Search::random)
    return "The search was random, so it is complete for no size.\n";
  const std::string sizes = coverage.completeness.describe();
  if (sizes.empty())
    return "It is not complete even for 2 calls on 2 threads. For more, give max_time or max_preemptions.\n";
  std::string text = (trials.has_unseen() ? "Finished up to " : "Complete up to ") + sizes;
  if (options.max_preemptions) text += ", with " + support::counted(*options.max_preemptions, "preemption");
  if (options.shard->count != 1) text += fmt::format(" for shard {}/{}", options.shard->index, options.shard->count);
  text += ", out of " + coverage.small_calls;
  for (const std::string& caveat : trials.caveats()) text += caveat;
  if (!coverage.completeness.has_gap()) return text + ". That is every scenario within the limits.\n";
  return text + fmt::format(". The rest, of up to {} calls, are a sample.\n", coverage.most_calls);
}

ExploreResult report_pass(const Laws& laws, const Check& check, const Trials& trials, const Coverage& coverage) {
  const ExploreOptions& options = check.options;
  if (coverage.executions == 0)
    return explorer::error(check, 0, "no execution ran to its end, as when an assumption never holds");
  std::vector<std::string> warnings = trials.warnings();
  for (std::size_t place = 0; place < laws.operations.size(); ++place) {
    const AnyOperation& operation = laws.operations[place];
    if ((coverage.succeeded >> place & 1) != 0) continue;
    warnings.push_back(fmt::format("no call of {} succeeded{}, so little is known of it",
                                   support::shown(operation.name),
                                   operation.is_only_alone ? "" : " beside another thread"));
  }
  const bool is_exhaustive = !coverage.completeness.has_gap() && !options.max_preemptions &&
                             options.shard->count == 1 && !trials.cut_a_long_loop();
  return {
      {},
      Verdict::passed,
      is_exhaustive,
      coverage.executions,
      "",
      fmt::format("{}: passed {} of {}, with seed {}{}\n", support::place(options.name, 0),
                  support::counted(coverage.executions, "execution"), support::counted(coverage.scenarios, "scenario"),
                  *options.seed, coverage.ran_out_of_time ? "; stopped by the bound on time" : "") +
          describe_completeness(options, trials, coverage) + trials.note() + explorer::describe_warnings(warnings),
      warnings};
}

ExploreResult search_laws(const Laws& laws, const Check& check) {
  Trials trials(laws, check);
  try {
    const Coverage coverage = [&] {
      const explorer::Turn turn(true);
      return run_campaign(laws, check.options, trials);
    }();
    return coverage.counterexample ? report_counterexample(laws, check, trials, coverage)
                                   : report_pass(laws, check, trials, coverage);
  } catch (const std::system_error& problem) {
    return explorer::error(check, 0, problem.what());
  }
}

}  // namespace
}  // namespace ringside::linearize

ringside::ExploreResult ringside::detail::check_laws(const Laws& laws, const ExploreOptions& options,
                                                     const std::source_location& call) {
  try {
    const auto [check, schedule] = explorer::enter({}, options, call);
    linearize::validate(laws);
    return schedule.empty() ? linearize::search_laws(laws, check) : linearize::replay_laws(laws, check, schedule);
  } catch (const std::invalid_argument& problem) {
    return explorer::refusal(problem);
  }
}
