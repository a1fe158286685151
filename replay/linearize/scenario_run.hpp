// A scenario as a body for the explorer: it makes the calls, notes their history, and judges it.
//
// The notes are taken with the hooks off and make no event, so they add no ordering.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "explore/run/execution.hpp"
#include "explore/run/referee.hpp"
#include "linearize/call_report.hpp"
#include "linearize/order_search.hpp"
#include "linearize/predictions.hpp"
#include "linearize/scenario.hpp"

namespace ringside::linearize {

class ScenarioRun final : public explorer::Referee, private Specification {
 public:
  /// With no model, a scenario that has no threads adds to the predictions.
  ScenarioRun(const Laws& laws, const Scenario& scenario, Predictions& predictions);

  [[nodiscard]] detail::Body body() { return {run_body, this}; }
  /// The calls that have returned, other than with their failure, in some execution.
  [[nodiscard]] CallSet succeeded() const { return succeeded_; }

  std::optional<explorer::Failure> judge_hang(const explorer::Failure& hang) override;
  [[nodiscard]] std::string describe_calls() const override;
  [[nodiscard]] std::string heading_of(const explorer::Event& event) const override;
  [[nodiscard]] std::vector<log::ScheduledCall> scheduled_calls() const override {
    return scheduled_calls_of(scenario_);
  }

 private:
  struct Record {
    const AnyOperation* operation = nullptr;
    std::vector<const detail::AnyValue*> arguments;
    Predictions::Letter letter = 0;
    explorer::ThreadNumber thread = 0;
    /// The indices of its thread's events lie from the first up to, but not at, the second.
    int first_event = 0;
    int end_event = 0;
    std::size_t storage_offset = 0;
    const detail::AnyValue* result = nullptr;
  };

  /// The calls that one thread makes in a row.
  struct Stretch {
    ScenarioRun* run = nullptr;
    CallId begin = 0;
    CallId end = 0;
  };

  static void run_body(void* run);
  static void use_structure(void* structure, void* run);
  static void* run_stretch(void* stretch);
  void note_call(CallId call);
  void note_return(CallId call, const detail::AnyValue* result);
  bool is_explained();
  void add_predictions();

  std::optional<State> step(State state, CallId call) override;
  bool blocks(State state, CallId call) override;

  const Laws& laws_;
  const Scenario& scenario_;
  Predictions& predictions_;
  std::vector<Stretch> stretches_;  ///< Before, each thread, and after.
  std::array<Record, kMostCalls> records_;
  void* structure_ = nullptr;
  std::byte* storage_ = nullptr;  ///< For the results.
  std::size_t storage_size_ = 0;
  History history_;
  std::vector<ShownCall> shown_;  ///< Only in a traced run.
  std::optional<DeadEnd> dead_end_;
  CallSet succeeded_ = 0;
};

}  // namespace ringside::linearize
