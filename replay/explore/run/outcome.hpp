// Whether an execution is still running, and if not, why it stopped.
#pragma once

#include <cstdint>
#include <optional>

#include "explore/interface/failure.hpp"
#include "explore/model/graph.hpp"

namespace ringside::explorer {

enum class Ending : std::uint8_t {
  complete,
  /// It breaks the memory model, or a thread waits on a value that has been overwritten. Other executions cover it.
  redundant,
  failed,
  /// A probe ran a thread out of its loop, past the events in the graph. The graph's plan now marks the loop as
  /// bounded, and must be run afresh.
  run_again,
};

class Outcome {
 public:
  explicit Outcome(const Graph& graph) : graph_(graph) {}

  void begin_execution() {
    ending_ = Ending::complete;
    failure_.reset();
  }
  void abandon() {
    if (is_running()) ending_ = Ending::redundant;
  }
  void run_again() { ending_ = Ending::run_again; }
  /// Only the first failure is kept. Where `rests_on` has no count for a party's thread, it gets all that thread's
  /// events so far.
  void fail(Failure failure);

  /// Makes the failure rest on all the thread's events so far.
  void rest_on_all_of(ThreadNumber thread) {
    failure_->rests_on.counts[thread] = static_cast<std::int16_t>(graph_.count_of(thread));
  }

  [[nodiscard]] bool is_running() const { return ending_ == Ending::complete; }
  /// `complete` unless something has stopped the execution.
  [[nodiscard]] Ending ending() const { return ending_; }
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }

 private:
  const Graph& graph_;
  Ending ending_ = Ending::complete;
  std::optional<Failure> failure_;
};

}  // namespace ringside::explorer
