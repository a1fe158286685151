// Searches one scenario after another, and keeps what they have in common: warnings, and the sites of accepted races.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "explore/interface/quiet_search.hpp"
#include "linearize/budget.hpp"
#include "linearize/predictions.hpp"
#include "linearize/scenario_run.hpp"

namespace ringside::linearize {

/// For one scenario. The random search runs only if the exhaustive one does not finish.
struct Effort {
  std::uint64_t exhaustive_work = 0;
  std::uint64_t random_work = 0;
  Deadline deadline{};
  std::uint64_t executions = UINT64_MAX / 2;
};

/// What came of one scenario. A job sends it as bytes.
struct Tally {
  std::uint64_t executions = 0;
  std::uint64_t work = 0;
  /// A bit for each operation with a successful call. Unless it is only_alone(), the call must be concurrent.
  std::uint64_t succeeded = 0;
  bool is_complete = false;
  bool ran_out_of_time = false;
  bool changes_trials = false;  ///< The scenario failed, or changed the state of the Trials.
};

struct Counterexample {
  Scenario scenario;
  explorer::Verdict verdict{};
  ExploreOptions options;  ///< The options of a search that finds it.
};

class Trials {
 public:
  /// The caller must hold an ExplorerLock whenever it calls a member that is not const.
  Trials(const Laws& laws, explorer::Check check);

  /// Makes the structure here and now, for all later executions, each of which then undoes what it did to it.
  void build_once() { built_structure_ = laws_.make_structure(); }
  /// Calls build_once() if the constructor would take up most of each execution.
  void build_once_if_slow();
  [[nodiscard]] void* built_structure() const { return built_structure_.get(); }

  Tally run(const Scenario& scenario, const Effort& effort);
  /// The first part of run(). With no model, it runs each order of the calls on one thread. Returns false if that fails
  /// or is cut short.
  bool predict(const Scenario& scenario, Predictions& predictions, Deadline deadline);

  /// Of the last run().
  [[nodiscard]] const std::optional<Counterexample>& counterexample() const { return counterexample_; }
  [[nodiscard]] CallSet reached_new_code() const { return reached_new_code_; }
  [[nodiscard]] explorer::Check check_of(ScenarioRun& run, const ExploreOptions& options) const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] const std::vector<std::string>& caveats() const { return caveats_; }
  [[nodiscard]] bool has_unseen() const { return has_unseen_; }
  [[nodiscard]] bool cut_a_long_loop() const { return cut_a_long_loop_; }
  /// About a variable that keeps its value from one execution to the next, or empty.
  [[nodiscard]] const std::string& note() const { return note_; }

 private:
  explorer::Findings search(const Scenario& scenario, ScenarioRun& run, ExploreOptions options, Deadline deadline,
                            std::optional<std::uint64_t> most_work);

  /// Returns whether the search was complete.
  bool explore(const Scenario& scenario, ScenarioRun& run, Predictions& predictions, const Effort& effort);

  const Laws& laws_;
  explorer::Check check_;
  std::shared_ptr<void> built_structure_;
  Tally tally_;
  CallSet reached_new_code_;
  std::optional<Counterexample> counterexample_;
  std::vector<std::string> warnings_;
  std::vector<std::string> caveats_;
  bool has_unseen_ = false;
  bool cut_a_long_loop_ = false;
  std::string note_;
};

}  // namespace ringside::linearize
