#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "explore/run/execution.hpp"

namespace ringside::explorer {

struct Bounds {
  std::optional<std::uint64_t> executions;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  ExploreOptions::Shard shard;
  std::uint32_t jobs = 1;
  /// If set, it is told the count of executions now and then.
  std::function<void(std::uint64_t)> on_progress;
  /// Whether a search that cannot finish by its deadline may spend time on raising a bound on preemptions instead.
  bool may_raise_a_bound = false;
  std::optional<std::uint64_t> work;  ///< The Execution::work() at which it ends.
};

struct Progress {
  enum class Stop : std::uint8_t { exhausted, execution_bound, time_bound, failure, outdated };

  Stop stop = Stop::exhausted;
  std::uint64_t executions = 0;
  std::uint64_t redundant = 0;
  /// Of a search that ran out of time: it has seen every execution that has at most so many preemptions.
  std::optional<std::uint32_t> preemptions_completed{};

  /// Counts the ending. Returns false at a failure, which Execution::failure() then describes.
  bool count(Ending ending) {
    ++(ending == Ending::redundant ? redundant : executions);
    if (ending == Ending::failed) stop = Stop::failure;
    return ending != Ending::failed;
  }

  /// Whether there is room for another execution.
  bool check_bounds(const Bounds& bounds) {
    if (bounds.on_progress && (executions + redundant) % 256 == 0) bounds.on_progress(executions);
    if (bounds.executions && executions >= *bounds.executions) stop = Stop::execution_bound;
    if (bounds.work && Execution::instance().work() >= *bounds.work) stop = Stop::execution_bound;
    if (bounds.deadline && executions + redundant != 0 && std::chrono::steady_clock::now() >= *bounds.deadline)
      stop = Stop::time_bound;
    return stop == Stop::exhausted;
  }
};

/// A choice left for a later run: a prefix of a plan that many branches share, and one more step.
struct Branch {
  void copy_to(Plan& plan) const {
    plan.assign(base->begin(), base->begin() + static_cast<std::ptrdiff_t>(length));
    plan.push_back(last);
  }

  std::shared_ptr<Plan> base;
  std::size_t length = 0;
  Step last;
};

/// If the search must start over after the branches were dealt to shards, it resets `bounds.shard` to the whole search.
Progress search_exhaustively(Execution& execution, Bounds& bounds);
Progress search_randomly(Execution& execution, const Bounds& bounds, std::uint64_t seed);

/// An unfinished read-modify-write, else the oldest thread that can step.
inline Thread* next_thread(const Execution& execution) {
  Thread* next = nullptr;
  for (Thread* const thread : execution.threads().started()) {
    if (thread->status == Thread::Status::mid_update) return thread;
    if (next == nullptr && execution.threads().can_step(*thread)) next = thread;
  }
  return next;
}

/// Follows the plan, and lets `go_on()` take it from there. It starts again at each Ending::run_again.
template <typename Continuation>
Ending run_plan(Execution& execution, std::span<const Step> plan, std::size_t new_steps, Continuation go_on) {
  for (Plan longer;; plan = longer) {
    execution.begin_along(plan, new_steps);
    go_on();
    const Ending ending = execution.end();
    if (ending != Ending::run_again) return ending;
    Plan taken = execution.graph().plan();
    if (plan.size() > taken.size()) taken.insert(taken.end(), plan.begin() + std::ssize(taken), plan.end());
    longer = std::move(taken);
  }
}

}  // namespace ringside::explorer
