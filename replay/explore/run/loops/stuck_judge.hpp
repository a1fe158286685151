// Judges an execution in which no thread can take a step.
//
// A thread may be blocked, or spinning, only because the search made it read a value that was later overwritten. A real
// thread would see the new value in the end, and the search runs that execution too, so this one is redundant. When
// every waiting thread has seen the newest values, it is a deadlock or an endless spin.
#pragma once

#include <optional>

#include "explore/interface/failure.hpp"
#include "explore/model/graph.hpp"
#include "explore/run/threads/thread_table.hpp"

namespace ringside::explorer {

class StuckJudge {
 public:
  StuckJudge(const Graph& graph, const ThreadTable& threads) : graph_(graph), threads_(threads) {}

  /// Whether another thread has written, or keeps writing, something that the thread's wait or loop has not seen.
  [[nodiscard]] bool waits_on_old_value(const Thread& thread) const;
  /// Whether the thread is blocked or spinning, and would stay so even if it read the newest writes that it already
  /// depends on.
  [[nodiscard]] bool waits_for_another(const Thread& thread) const;
  /// Its last event, apart from those of the wait or the spin that it is stuck in.
  [[nodiscard]] EventId last_before_waiting(const Thread& thread) const;
  /// For `timeouts_only_when_stuck`: the blocked thread with the earliest deadline, or null.
  [[nodiscard]] Thread* next_to_time_out() const;
  [[nodiscard]] Failure::Party describe(const Thread& thread) const;
  [[nodiscard]] bool is_redundant() const;
  [[nodiscard]] bool has_pruned_thread() const { return has_thread(Thread::Status::pruned); }
  /// Whether a thread has called exit(), which ends the others wherever they are.
  [[nodiscard]] bool has_exited() const { return has_thread(Thread::Status::exited); }
  /// For an execution that is not redundant: the deadlock or the endless spin, unless every thread has finished.
  [[nodiscard]] std::optional<Failure> failure() const;

 private:
  [[nodiscard]] bool has_thread(Thread::Status status) const;
  [[nodiscard]] bool misses_own_write(const Thread& thread, const Event& read) const;
  [[nodiscard]] bool is_in_a_spin(const Event& write) const;
  [[nodiscard]] bool misses_a_write(const Event& read, bool took_a_lock) const;
  [[nodiscard]] const Thread* holder_of(Address word) const;
  [[nodiscard]] bool waits_for_partial_write_lock(const Thread& thread) const;

  const Graph& graph_;
  const ThreadTable& threads_;
};

}  // namespace ringside::explorer
