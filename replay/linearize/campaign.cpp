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

using Seconds = std::chrono::duration<double>;

// With no bound given, the budget is in work, so that the answer is the same on every machine that is not much slower.
constexpr double kWorkOfASecond = 30'000'000;
constexpr Seconds kDefaultLength{5};
constexpr Seconds kDefaultPatience{10};
constexpr double kShareOfSmallScenarios = 0.6;
// When the small scenarios are all done, random ones add only other arguments.
constexpr std::uint64_t kRandomScenariosAfterAll = 300;

class Campaign {
 public:
  Campaign(const Laws& laws, const ExploreOptions& options, Trials& trials)
      : laws_(laws), options_(options), trials_(trials) {}

  Coverage run() && {
    SmallScenarios small(laws_, *options_.seed);
    coverage_.small_calls = small.describe_calls();
    const bool is_exhaustive = options_.search == ExploreOptions::Search::exhaustive;
    coverage_.first_incomplete =
        try_all([&] { return small.next(); }, {work_for(0.04), work_for(is_exhaustive ? 0.01 : 0.00002)},
                kShareOfSmallScenarios);
    std::uint64_t number = 0;
    const auto next_random = [&]() -> std::optional<Scenario> {
      if (!coverage_.first_incomplete && number == kRandomScenariosAfterAll) return std::nullopt;
      return random_scenario(laws_, *options_.seed, number++);
    };
    if (!coverage_.counterexample) try_all(next_random, {work_for(0.0002), work_for(0.0006)}, 1);
    if (coverage_.counterexample) shrink();
    return std::move(coverage_);
  }

 private:
  /// A share of what the whole check may take.
  [[nodiscard]] std::uint64_t work_for(double share) const {
    const Seconds length = std::clamp(options_.max_time.value_or(kDefaultLength), kDefaultLength, Seconds{1e6});
    return static_cast<std::uint64_t>(share * length.count() * kWorkOfASecond);
  }

  [[nodiscard]] bool has_bound() const { return options_.max_time || options_.max_executions; }

  [[nodiscard]] Deadline deadline_for(double share) const {
    if (has_bound() && !options_.max_time) return std::nullopt;
    const Seconds length = std::min(options_.max_time.value_or(kDefaultPatience), Seconds{1e9});
    return start_ + std::chrono::ceil<std::chrono::nanoseconds>(length * share);
  }

  /// Goes on until that share of the budget is spent. Returns the size of the first scenario that it left incomplete.
  std::optional<std::size_t> try_all(const ScenarioSource& all, Effort effort, double share) {
    std::uint64_t dealt = 0;
    const ScenarioSource source = [&] {
      std::optional<Scenario> scenario = all();
      while (scenario && dealt++ % options_.shard->count != options_.shard->index - 1) scenario = all();
      return scenario;
    };
    effort.deadline = deadline_for(share);
    const std::uint64_t most_executions =
        !options_.max_executions
            ? effort.executions
            : *options_.max_executions -
                  static_cast<std::uint64_t>(static_cast<double>(*options_.max_executions) * (1 - share));
    std::optional<std::size_t> first_incomplete;
    std::optional<Lookahead> lookahead;
    while (!coverage_.counterexample) {
      if (!lookahead && *options_.jobs > 1) lookahead.emplace(source, trials_, effort, *options_.jobs);
      const std::optional<Scenario> scenario = source();
      if (!scenario) break;
      const bool is_late =
          coverage_.scenarios != 0 && effort.deadline && std::chrono::steady_clock::now() >= *effort.deadline;
      coverage_.ran_out_of_time |= is_late;
      // Scenarios that assumptions leave with no execution count too, or a bound on executions might never be met.
      if (is_late || std::max(coverage_.executions, coverage_.scenarios) >= most_executions ||
          (!has_bound() && coverage_.work >= work_for(share)))
        return first_incomplete.value_or(scenario->calls.size());
      Effort rest = effort;
      rest.executions = most_executions - coverage_.executions;
      std::optional<Tally> tally = lookahead ? lookahead->next() : std::nullopt;
      if (!tally || tally->executions >= rest.executions) {
        lookahead.reset();
        tally = trials_.run(*scenario, rest);
        coverage_.counterexample = trials_.counterexample();
      }
      count(*scenario, *tally);
      if (!tally->is_complete && !first_incomplete) first_incomplete = scenario->calls.size();
    }
    return first_incomplete;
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
    std::uint64_t work = 0;
    shrink_scenario(best.scenario, laws_.sizes, [&](const Scenario& simpler) {
      if (work >= work_for(1)) return false;
      work += trials_.run(simpler, {work_for(0.004), work_for(0.004)}).work;
      const std::optional<Counterexample>& found = trials_.counterexample();
      if (!found || found->verdict != best.verdict) return false;
      best = *found;
      return true;
    });
  }

  const Laws& laws_;
  const ExploreOptions& options_;
  Trials& trials_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const bool is_watched_ = support::is_terminal(std::cerr);
  support::ProgressLine line_;
  Coverage coverage_;
};

}  // namespace

Coverage run_campaign(const Laws& laws, const ExploreOptions& options, Trials& trials) {
  return Campaign(laws, options, trials).run();
}

}  // namespace ringside::linearize
