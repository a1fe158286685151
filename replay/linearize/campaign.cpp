#include "linearize/campaign.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "linearize/lookahead.hpp"
#include "linearize/patterned_scenarios.hpp"
#include "linearize/random_scenarios.hpp"
#include "linearize/scenario_shrink.hpp"
#include "linearize/small_scenarios.hpp"
#include "support/progress_line.hpp"
#include "support/wording.hpp"

namespace ringside::linearize {
namespace {

// When the small scenarios are all done, random ones add only other arguments.
constexpr std::uint64_t kRandomScenariosAfterAll = 300;
constexpr std::uint64_t kFillingsForEachOperation = 20;

class Campaign {
 public:
  Campaign(const Laws& laws, const ExploreOptions& options, Trials& trials)
      : laws_(laws), options_(options), trials_(trials), budget_(options) {}

  Coverage run() && {
    explorer::forget_reached_accesses();
    SmallScenarios small(laws_, *options_.seed);
    coverage_.small_calls = small.describe_calls();
    try_all([&] { return small.next(); }, Phase::small);
    if (coverage_.completeness.has_gap()) {
      PatternedScenarios patterned(laws_, *options_.seed);
      try_all([&] { return patterned.next(); }, Phase::patterned);
    }
    std::uint64_t number = 0;
    const auto next_filling = [&]() -> std::optional<Scenario> {
      if (number == kFillingsForEachOperation * laws_.operations.size()) return std::nullopt;
      return filling_scenario(laws_, *options_.seed, number++);
    };
    if (laws_.sizes.calls_before != 0) try_all(next_filling, Phase::filling);
    number = 0;
    const auto next_random = [&]() -> std::optional<Scenario> {
      if (!coverage_.completeness.has_gap() && number == kRandomScenariosAfterAll) return std::nullopt;
      ++number;
      if (paths_to_new_code_.empty() || number % 2 == 0) return random_scenario(laws_, *options_.seed, number);
      return scenario_around(laws_, paths_to_new_code_[number / 2 % paths_to_new_code_.size()], *options_.seed, number);
    };
    try_all(next_random, Phase::random);
    if (coverage_.counterexample) shrink();
    return std::move(coverage_);
  }

 private:
  enum class Phase : std::uint8_t { small, patterned, filling, random };

  /// How much of the budget is spent by the end of the phase. The pairs of calls may take it all.
  static double share_of(Phase phase, const Scenario& scenario) {
    constexpr std::array kShares{0.3, 0.65, 0.7, 1.0};
    return phase == Phase::small && scenario.calls.size() <= 2 ? 1 : kShares.at(static_cast<std::size_t>(phase));
  }

  /// A small scenario gets a large budget only while no earlier one was cut short, since only then can it make a size
  /// complete.
  [[nodiscard]] Effort effort_for(const Scenario& scenario, Phase phase) const {
    const Deadline deadline = budget_.deadline(share_of(phase, scenario));
    if (phase == Phase::small && !coverage_.completeness.has_gap(scenario.thread_count()) &&
        options_.search == ExploreOptions::Search::exhaustive)
      return {budget_.work(0.1), budget_.work(0.01), deadline};
    return {budget_.work(phase == Phase::patterned ? 0.001 : 0.0002), budget_.work(0.0006), deadline};
  }

  bool is_spent(double share) {
    const Deadline deadline = budget_.deadline(share);
    // Scenarios that assumptions leave with no execution count too, or a bound on executions might never be met.
    if (std::max(coverage_.executions, coverage_.scenarios) >= budget_.executions(share) ||
        budget_.is_work_spent(coverage_.work, share))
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
      const double share = share_of(phase, *scenario);
      if (is_spent(share)) {
        if (phase != Phase::small) return;
        coverage_.completeness.stop_at(*scenario);
        coverage_.has_tried_all_pairs = scenario->calls.size() > 2;
        return;
      }
      Effort effort = effort_for(*scenario, phase);
      effort.executions = budget_.executions(share) - coverage_.executions;
      std::optional<Tally> tally = lookahead ? lookahead->next() : std::nullopt;
      if (!tally || tally->executions >= effort.executions) {
        lookahead.reset();
        tally = trials_.run(*scenario, effort);
        coverage_.counterexample = trials_.counterexample();
        if (phase == Phase::filling) note_new_code(*scenario, trials_.reached_new_code());
      }
      count(*scenario, *tally);
      if (phase == Phase::small) {
        // The first incomplete scenario lowers the effort for later ones, so the jobs must be forked again.
        if (!tally->is_complete && !coverage_.completeness.has_gap(scenario->thread_count())) lookahead.reset();
        coverage_.completeness.note(*scenario, tally->is_complete);
      }
    }
  }

  void note_new_code(const Scenario& scenario, const CallSet& calls) {
    for (std::size_t call = 0; call < scenario.calls.size(); ++call) {
      if (calls[call]) paths_to_new_code_.emplace_back(scenario.calls.begin(), scenario.calls.begin() + call + 1);
    }
  }

  void count(const Scenario& scenario, const Tally& tally) {
    ++coverage_.scenarios;
    coverage_.executions += tally.executions;
    coverage_.work += tally.work;
    coverage_.succeeded |= tally.succeeded;
    coverage_.ran_out_of_time |= tally.ran_out_of_time;
    coverage_.most_calls = std::max(coverage_.most_calls, scenario.calls.size());
    if (line_.is_due()) {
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
  support::ProgressLine line_{support::ProgressLine::Where::also_in_logs};
  std::vector<std::vector<Call>> paths_to_new_code_;
  Coverage coverage_;
};

}  // namespace

Coverage run_campaign(const Laws& laws, const ExploreOptions& options, Trials& trials) {
  return Campaign(laws, options, trials).run();
}

}  // namespace ringside::linearize
