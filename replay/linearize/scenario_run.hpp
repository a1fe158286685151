// A scenario as a body for the explorer: it makes the calls, notes their history, and judges it.
//
// The notes are taken with the hooks off and make no event, so they add no ordering.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "explore/interface/referee.hpp"
#include "linearize/call_report.hpp"
#include "linearize/order_search.hpp"
#include "linearize/predictions.hpp"
#include "linearize/real_time.hpp"
#include "linearize/scenario.hpp"

namespace ringside::linearize {

class ScenarioRun final : public explorer::Referee, private Specification {
 public:
  /// With no model, a scenario that has no threads adds to the predictions. If `built_structure` is not null, each
  /// execution uses it and constructs no structure.
  ScenarioRun(const Laws& laws, const Scenario& scenario, Predictions& predictions, void* built_structure);

  [[nodiscard]] detail::Body body() { return {run_body, this}; }
  /// The calls that have returned something other than their may_fail_with() value, in some execution.
  [[nodiscard]] CallSet succeeded() const { return succeeded_; }

  /// The calls before the threads that reached code which no earlier call of the check had.
  [[nodiscard]] CallSet reached_new_code() const { return reached_new_code_; }
  /// Orders between calls that a client could enforce, under which an explored execution would not be linearizable. See
  /// real_time.hpp.
  [[nodiscard]] const std::set<CallOrders>& suspect_orders() const { return suspect_orders_; }

  [[nodiscard]] bool forbids_waiting(explorer::ThreadNumber thread) const override;
  std::optional<explorer::Failure> judge_hang(const explorer::Failure& hang) override;
  [[nodiscard]] std::string describe_calls() const override;
  [[nodiscard]] std::string heading_of(const explorer::Event& event) const override;
  void add_scenario_to(log::ScheduleFile& schedule) const override;

 private:
  struct Record {
    const AnyOperation* operation = nullptr;
    std::vector<const detail::AnyValue*> arguments;
    Predictions::Letter letter = 0;
    std::uint8_t signals = 0;
    std::uint8_t awaits = 0;
    explorer::ThreadNumber thread = 0;
    /// The call's events have the indices [first_event, end_event) in its thread.
    int first_event = 0;
    int end_event = 0;
    explorer::EventId last_event = explorer::kNone;  ///< Before its return.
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
  void look_for_suspect_orders();
  void add_predictions();

  std::optional<State> step(State state, CallId call) override;
  bool blocks(State state, CallId call) override;

  const Laws& laws_;
  const Scenario& scenario_;
  Predictions& predictions_;
  std::vector<Stretch> stretches_;  ///< Before, each thread, and after.
  std::vector<Record> records_;
  void* built_structure_;
  void* structure_ = nullptr;
  std::byte* storage_ = nullptr;  ///< For the results.
  std::size_t storage_size_ = 0;
  History history_;
  std::vector<ShownCall> shown_;  ///< Only in a traced run.
  std::optional<DeadEnd> dead_end_;
  std::vector<CallId> witness_;
  std::set<CallOrders> suspect_orders_;
  CallSet succeeded_;
  CallSet reached_new_code_;
  std::uint32_t reached_before_call_ = 0;
};

}  // namespace ringside::linearize
