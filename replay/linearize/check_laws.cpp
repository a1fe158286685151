// A linearizability check from start to finish: its campaign or its replay, and what it says.
#include <sstream>
#include <system_error>

#include <fmt/format.h>
#include <ringside/linearizable.hpp>

#include "explore/interface/entry.hpp"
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
    const explorer::ExplorerLock lock(false);
    return trials.predict(scenario, predictions, std::nullopt);
  }();
  ScenarioRun run(laws, scenario, predictions, trials.built_structure());
  const Check check = trials.check_of(run, options);
  return is_predicted ? use(check)
                      : explorer::error(check, 0, "the structure now fails on one thread; search again to see how");
}

ExploreResult replay_laws(const Laws& laws, const WrittenScenario* written, const Check& check,
                          const std::string& path) {
  try {
    const log::ScheduleFile schedule = log::read_schedule(path);
    const Scenario scenario =
        written != nullptr ? with_orders_of(schedule, scenario_from(laws, *written)) : scenario_from(laws, schedule);
    Trials trials(laws, check);
    if (schedule.is_built_once) trials.build_once();
    return with_check(laws, trials, scenario, check.options,
                      [&](const Check& saved) { return explorer::replay(saved, path); });
  } catch (const log::InputError& problem) {
    return explorer::bad_schedule(path, problem);
  }
}

std::string describe_discovery(const ExploreOptions& options, const Coverage& coverage) {
  const std::size_t calls = coverage.counterexample->scenario.calls.size();
  return fmt::format("Found with seed {} in scenario {}, after {}{}.", *options.seed,
                     fmt::group_digits(coverage.scenarios), support::counted(coverage.executions, "execution"),
                     calls == coverage.calls_before_shrinking
                         ? ""
                         : fmt::format(", and shrunk from {} calls to {}", coverage.calls_before_shrinking, calls));
}

ExploreResult report_counterexample(const Laws& laws, const Check& check, Trials& trials, const Counterexample& found,
                                    std::uint64_t executions, const std::string& how_found) {
  const ExploreResult result = with_check(laws, trials, found.scenario, found.options, [&](Check shrunk) {
    shrunk.how_found = how_found;
    return explorer::search(shrunk);
  });
  if (result.ok()) {
    return explorer::error(check, executions,
                           "a scenario failed, but not when it was searched again; the structure depends on state "
                           "outside itself",
                           trials.note());
  }
  return {{},
          result.verdict(),
          false,
          executions,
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

std::string describe_building(const Trials& trials) {
  return trials.built_structure() == nullptr
             ? ""
             : "The constructor is slow, so it ran once, on another thread. The destructor was not explored.\n";
}

ExploreResult report_pass(const Laws& laws, const Check& check, const Trials& trials, const Coverage& coverage) {
  const ExploreOptions& options = check.options;
  if (coverage.executions == 0)
    return explorer::error(check, 0, "no execution ran to its end, as when an assumption never holds");
  constexpr std::uint64_t kFewestExecutions = 100;
  const bool did_little =
      !coverage.has_tried_all_pairs || (coverage.ran_out_of_time && coverage.executions < kFewestExecutions);
  if (did_little && (coverage.ran_out_of_time || !options.max_executions)) {
    return explorer::error(
        check, coverage.executions,
        fmt::format("the budget ended after {} of {}, which is too little for a pass; give a larger max_time",
                    support::counted(coverage.executions, "execution"),
                    support::counted(coverage.scenarios, "scenario")),
        coverage.has_tried_all_pairs ? "" : "Not every pair of calls has been tried on two threads.\n");
  }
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
          describe_completeness(options, trials, coverage) + describe_building(trials) + trials.note() +
          explorer::describe_warnings(warnings),
      warnings};
}

ExploreResult search_laws(const Laws& laws, const Check& check) {
  Trials trials(laws, check);
  try {
    const Coverage coverage = [&] {
      const explorer::ExplorerLock lock(true);
      trials.build_once_if_slow();
      return run_campaign(laws, check.options, trials);
    }();
    return coverage.counterexample
               ? report_counterexample(laws, check, trials, *coverage.counterexample, coverage.executions,
                                       describe_discovery(check.options, coverage))
               : report_pass(laws, check, trials, coverage);
  } catch (const std::system_error& problem) {
    return explorer::error(check, 0, problem.what());
  }
}

ExploreResult search_scenario(const Laws& laws, const Scenario& scenario, const Check& check) {
  constexpr std::uint64_t kNoBound = UINT64_MAX / 4;
  constexpr std::uint64_t kRandomExecutions = 10'000;
  const ExploreOptions& options = check.options;
  const bool is_random = options.search == ExploreOptions::Search::random;
  const Effort effort{kNoBound, is_random ? kNoBound : 0, options.max_time ? Budget(options).deadline(1) : std::nullopt,
                      options.max_executions.value_or(is_random && !options.max_time ? kRandomExecutions : kNoBound)};
  Trials trials(laws, check);
  const Tally tally = [&] {
    const explorer::ExplorerLock lock(true);
    trials.build_once_if_slow();
    return trials.run(scenario, effort);
  }();
  if (const std::optional<Counterexample> found = trials.counterexample())
    return report_counterexample(laws, check, trials, *found, tally.executions, "");
  if (tally.executions == 0) return explorer::error(check, 0, "no execution ran to its end");
  std::string extent = !tally.is_complete ? "stopped by a bound" : (trials.has_unseen() ? "finished" : "complete");
  if (options.max_preemptions) extent += " up to " + support::counted(*options.max_preemptions, "preemption");
  for (const std::string& caveat : trials.caveats()) extent += caveat;
  return {{},
          Verdict::passed,
          tally.is_complete && !options.max_preemptions && !trials.cut_a_long_loop(),
          tally.executions,
          "",
          fmt::format("{}: passed {} of the scenario; {}\n", support::place(options.name, 0),
                      support::counted(tally.executions, "execution"), extent) +
              describe_building(trials) + trials.note() + explorer::describe_warnings(trials.warnings()),
          trials.warnings()};
}

}  // namespace
}  // namespace ringside::linearize

ringside::ExploreResult ringside::detail::check_laws(const Laws& laws, const WrittenScenario* scenario,
                                                     const ExploreOptions& options, const std::source_location& call) {
  try {
    const auto [check, schedule] = explorer::enter({}, options, call);
    linearize::validate(laws);
    if (!schedule.empty()) return linearize::replay_laws(laws, scenario, check, schedule);
    return scenario == nullptr ? linearize::search_laws(laws, check)
                               : linearize::search_scenario(laws, linearize::scenario_from(laws, *scenario), check);
  } catch (const std::invalid_argument& problem) {
    return explorer::refusal(problem);
  }
}
