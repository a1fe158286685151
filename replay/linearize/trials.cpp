#include "linearize/trials.hpp"

#include <algorithm>
#include <utility>

#include "linearize/sequential_orders.hpp"

namespace ringside::linearize {
namespace {

using explorer::Findings;
using Search = ExploreOptions::Search;

// The fixed cost of generating a scenario and starting its search.
constexpr std::uint64_t kWorkOfAScenario = 200;
constexpr std::uint64_t kWorkOfACall = 20;

/// Returns whether any was new.
bool merge(std::vector<std::string>& known, const std::vector<std::string>& found) {
  const std::size_t count = known.size();
  for (const std::string& text : found) {
    if (std::ranges::count(known, text) == 0) known.push_back(text);
  }
  return known.size() != count;
}

bool is_predicted(const Scenario& order, Predictions& predictions) {
  std::optional<Predictions::State> state = 0;
  for (const Call& call : order.calls) {
    state = predictions.after(*state, predictions.letter_of(call));
    if (!state || predictions[*state].kind != Prediction::Kind::returns) break;
  }
  return state.has_value();
}

std::uint64_t operations_shown_to_work(const Laws& laws, const Scenario& scenario, CallSet succeeded) {
  std::uint64_t operations = 0;
  for (std::size_t place = 0; place < scenario.calls.size(); ++place) {
    const Call& call = scenario.calls[place];
    const bool counts = call.operation->is_only_alone || (call.is_concurrent() && scenario.thread_count() > 1);
    if (!counts || !succeeded[place]) continue;
    const auto operation = std::ranges::find(laws.operations, call.operation->name, &AnyOperation::name);
    operations |= std::uint64_t{1} << (operation - laws.operations.begin());
  }
  return operations;
}

}  // namespace

Trials::Trials(const Laws& laws, explorer::Check check) : laws_(laws), check_(std::move(check)) {}

void Trials::build_once_if_slow() {
  constexpr std::uint64_t kWorkOfASlowConstructor = 20'000;
  const Scenario empty;
  Predictions predictions(laws_);
  ScenarioRun run(laws_, empty, predictions, nullptr);
  ExploreOptions options = check_.options;
  options.search = Search::exhaustive;
  options.max_executions = 1;
  const std::uint64_t work_before = explorer::work_done();
  const std::size_t threads = search(empty, run, options, std::nullopt, std::nullopt).threads;
  // An error may be the limit on atomic operations. Any other failure is for the first scenario to find again.
  const bool is_sound = !counterexample_ || counterexample_->verdict == explorer::Verdict::error;
  if (explorer::work_done() - work_before > kWorkOfASlowConstructor && is_sound && threads == 1) build_once();
  caveats_.clear();
  cut_a_long_loop_ = false;
}

explorer::Check Trials::check_of(ScenarioRun& run, const ExploreOptions& options) const {
  explorer::Check check = check_;
  check.body = run.body();
  check.options = options;
  // A scenario must not depend on those before it.
  check.options.fresh_globals = true;
  check.options.jobs = 1;
  check.options.shard = ExploreOptions::Shard{};
  check.referee = &run;
  return check;
}

Findings Trials::search(const Scenario& scenario, ScenarioRun& run, ExploreOptions options, Deadline deadline,
                        std::optional<std::uint64_t> most_work) {
  options.max_time = deadline ? std::optional(*deadline - std::chrono::steady_clock::now()) : std::nullopt;
  Findings findings = explorer::search_quietly(check_of(run, options), most_work);
  tally_.ran_out_of_time |= findings.ran_out_of_time;
  if (findings.failure) {
    options.max_time.reset();
    // Accepted races that are learned later add executions, and can delay the failure.
    options.max_executions = findings.executions * 100;
    counterexample_ = {scenario, *findings.failure, options};
    tally_.changes_trials = true;
  }
  tally_.changes_trials |= merge(warnings_, findings.warnings);
  tally_.changes_trials |= merge(caveats_, findings.caveats);
  tally_.changes_trials |= std::exchange(check_.racy_sites, findings.racy_sites) != findings.racy_sites;
  has_unseen_ |= findings.runs_unseen_code;
  cut_a_long_loop_ |= findings.cut_a_long_loop;
  if (note_.empty()) {
    note_ = findings.carry_over;
    tally_.changes_trials |= !note_.empty();
  }
  return findings;
}

bool Trials::predict(const Scenario& scenario, Predictions& predictions, Deadline deadline) {
  tally_ = {};
  counterexample_.reset();
  if (laws_.make_model || scenario.thread_count() == 0) return true;
  ExploreOptions options = check_.options;
  options.search = Search::exhaustive;
  options.max_executions = 1;
  return for_each_order(scenario, [&](const Scenario& order) {
    if (!is_predicted(order, predictions)) {
      ScenarioRun run(laws_, order, predictions, built_structure());
      search(order, run, options, std::nullopt, std::nullopt);
    }
    tally_.ran_out_of_time |= deadline && std::chrono::steady_clock::now() >= *deadline;
    return !counterexample_ && !tally_.ran_out_of_time;
  });
}

bool Trials::explore(const Scenario& scenario, ScenarioRun& run, Predictions& predictions, const Effort& effort) {
  ExploreOptions options = check_.options;
  const auto has_room = [&] {
    return !counterexample_ && !tally_.ran_out_of_time && tally_.executions < effort.executions;
  };
  if (options.search == Search::exhaustive && has_room()) {
    options.max_executions = effort.executions - tally_.executions;
    const Findings findings = search(scenario, run, options, effort.deadline, effort.exhaustive_work);
    tally_.executions += findings.executions;
    if (findings.is_complete) return true;
  }
  if (!has_room() || effort.random_work == 0) return false;
  options.search = Search::random;
  options.max_executions = effort.executions - tally_.executions;
  // Otherwise every scenario would get the same few schedules.
  for (const Call& call : scenario.calls)
    *options.seed = *options.seed * 31 + call.part + predictions.letter_of(call) * 7U;
  tally_.executions += search(scenario, run, options, effort.deadline, effort.random_work).executions;
  return false;
}

Tally Trials::run(const Scenario& scenario, const Effort& effort) {
  const std::uint64_t work_before = explorer::work_done();
  const std::uint32_t reached_before = explorer::reached_accesses();
  Predictions predictions(laws_);
  const bool is_ready = predict(scenario, predictions, effort.deadline);
  ScenarioRun run(laws_, scenario, predictions, built_structure());
  tally_.is_complete = is_ready && explore(scenario, run, predictions, effort);
  for (const CallOrders& orders : run.suspect_orders()) {
    Scenario client = scenario;
    for (const auto& [earlier, later] : orders) client.add_order(earlier, later);
    ScenarioRun ordered(laws_, client, predictions, built_structure());
    tally_.is_complete &= explore(client, ordered, predictions, effort);
  }
  reached_new_code_ = run.reached_new_code();
  tally_.changes_trials |= explorer::reached_accesses() != reached_before;
  tally_.succeeded = operations_shown_to_work(laws_, scenario, run.succeeded());
  tally_.work = kWorkOfAScenario + kWorkOfACall * scenario.calls.size() + explorer::work_done() - work_before;
  return tally_;
}

}  // namespace ringside::linearize
