#include "linearize/campaign.hpp"

#include <algorithm>
#include <iostream>
#include <utility>

#include <fmt/format.h>

#include "linearize/lookahead.hpp"
#include "linearize/random_scenarios.hpp"
#include "linearize/scenario_shrink.hpp"
#include "linearize/small_scenarios.hpp"
#include "support/progress_line.hpp"
#include "support/terminal.hpp"
#include "support/wording.hpp"

namespace ringside::linearize {
namespace {

// When the small scenarios are all done, random ones add only other arguments.
constexpr std::uint64_t kRandomScenariosAfterAll = 300;

class Campaign {
 public:
  Campaign(const Laws& laws, const ExploreOptions& options, Trials& trials)
      : laws_(laws), options_(options), trials_(trials), budget_(options) {}

  Coverage run() && {
    SmallScenarios small(laws_, *options_.seed);
    coverage_.small_calls = small.describe_calls();
    try_all([&] { return small.next(); }, Phase::small);
    std::uint64_t number = 0;
    const auto next_random = [&]() -> std::optional<Scenario> {
      if (!coverage_.completeness.has_gap() && number == kRandomScenariosAfterAll) return std::nullopt;
      return random_scenario(laws_, *options_.seed, number++);
    };
    try_all(next_random, Phase::random);
    if (coverage_.counterexample) shrink();
    return std::move(coverage_);
  }

 private:
  enum class Phase : std::uint8_t { small, random };

  /// How much of the budget is spent by its end.
  static double share_of(Phase phase) { return phase == Phase::small ? 0.6 : 1; }

  /// Finishing a scenario is worth much only while that makes a size complete.
  [[nodiscard]] Effort effort_for(const Scenario& scenario, Phase phase) const {
    const bool is_thorough = phase == Phase::small && !coverage_.completeness.has_gap(scenario.thread_count()) &&
                             options_.search == ExploreOptions::Search::exhaustive;
    return {budget_.work(is_thorough ? 0.1 : 0.0002), budget_.work(is_thorough ? 0.01 : 0.0006),
            budget_.deadline(share_of(phase))};
  }

  bool is_spent(Phase phase) {
    const Deadline deadline = budget_.deadline(share_of(phase));
    // Scenarios that assumptions leave with no execution count too, or a bound on executions might never be met.
    if (std::max(coverage_.executions, coverage_.scenarios) >= budget_.executions(share_of(phase)) ||
        budget_.is_work_spent(coverage_.work, share_of(phase)))
      return true;
    const bool is_late = coverage_.scenarios != 0 && deadline && std::chrono::steady_clock::now() >= *deadline;
    coverage_.ran_out_of_time |= is_late;
    return is_late;
  }

  void try_all(const ScenarioSource& all, Phase phase) {
    std::uint64_t dealt = 0;
    const ScenarioSource source = [&] {
      std::optional<Scenario> scenario = all();
      while (scenario && dealt++ % options_.shard->count != options_.shard->index - 1) scenario = all();
      return scenario;
    };
    std::optional<Lookahead> lookahead;
    while (!coverage_.counterexample) {
      if (!lookahead && *options_.jobs > 1) {
        lookahead.emplace(
            source, [&](const Scenario& next) { return trials_.run(next, effort_for(next, phase)); }, *options_.jobs);
      }
      const std::optional<Scenario> scenario = source();
      if (!scenario) return;
      if (is_spent(phase)) {
        if (phase == Phase::small) coverage_.completeness.stop_at(*scenario);
        return;
      }
      Effort effort = effort_for(*scenario, phase);
      effort.executions = budget_.executions(share_of(phase)) - coverage_.executions;
      std::optional<Tally> tally = lookahead ? lookahead->next() : std::nullopt;
      if (!tally || tally->executions >= effort.executions) {
        lookahead.reset();
        tally = trials_.run(*scenario, effort);
        coverage_.counterexample = trials_.counterexample();
      }
      count(*scenario, *tally);
      if (phase == Phase::small) {
        // A new gap changes the effort, which the jobs would not know.
        if (!tally->is_complete && !coverage_.completeness.has_gap(scenario->thread_count())) lookahead.reset();
        coverage_.completeness.note(*scenario, tally->is_complete);
      }
    }
  }

  void count(const Scenario& scenario, const Tally& tally) {
    ++coverage_.scenarios;
    coverage_.executions += tally.executions;
    coverage_.work += tally.work;
    coverage_.succeeded |= tally.succeeded;
    coverage_.ran_out_of_time |= tally.ran_out_of_time;
    coverage_.most_calls = std::max(coverage_.most_calls, scenario.calls.size());
    if (is_watched_ && line_.is_due()) {
      line_.show(fmt::format("exploring: {}, {}", support::counted(coverage_.scenarios, "scenario"),
                             support::counted(coverage_.executions, "execution")));
    }
  }

  void shrink() {
    Counterexample& best = *coverage_.counterexample;
    coverage_.calls_before_shrinking = best.scenario.calls.size();
    const Budget budget{ExploreOptions{}};
    std::uint64_t work = 0;
    shrink_scenario(best.scenario, laws_.sizes, [&](const Scenario& simpler) {
      if (work >= budget.work(1)) return false;
      work += trials_.run(simpler, {budget.work(0.004), budget.work(0.004)}).work;
      const std::optional<Counterexample>& found = trials_.counterexample();
      if (!found || found->verdict != best.verdict) return false;
      best = *found;
      return true;
    });
  }

  const Laws& laws_;
  const ExploreOptions& options_;
  Trials& trials_;
  const Budget budget_;
  const bool is_watched_ = support::is_terminal(std::cerr);
  support::ProgressLine line_;
  Coverage coverage_;
};

}  // namespace

Coverage run_campaign(const Laws& laws, const ExploreOptions& options, Trials& trials) {
  return Campaign(laws, options, trials).run();
}

}  // namespace ringside::linearize
