// The threads of the body: which have started, which can take a step, and what number a new one gets.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "explore/run/threads/thread.hpp"

namespace ringside::explorer {

class ThreadTable {
 public:
  /// Forgets the numbers that were given to the last body's threads.
  void begin_search() { lineage_.assign(1, kBodysOwnThread); }
  void begin_execution() {
    started_.clear();
    started_mask_ = 0;
  }

  /// Adds the thread to this execution, with nothing left from an earlier one. The caller starts its fiber.
  Thread& add(ThreadNumber number);
  /// Adds a thread that an earlier execution had, and leaves it as it is.
  void add_again(Thread& thread) {
    started_.push_back(&thread);
    started_mask_ |= 1U << thread.number;
  }
  /// The number for the next thread that `parent` starts. It does not depend on how the spawns of different threads
  /// interleave. It may be that of a thread which the parent has joined, and whose events the new one's then follow.
  ThreadNumber number_for_child(const Thread& parent);
  /// Runs the thread until it asks for its next operation, or fails.
  void resume(Thread& thread);

  /// In order of spawning.
  [[nodiscard]] std::span<Thread* const> started() const { return started_; }
  /// The thread must have started.
  [[nodiscard]] Thread& operator[](ThreadNumber number) const { return *threads_[number]; }
  /// Null unless it has started in this execution.
  [[nodiscard]] Thread* find(int number) const {
    return number >= 0 && number < kMaxThreads && (started_mask_ >> number & 1) != 0 ? threads_[number].get() : nullptr;
  }
  [[nodiscard]] bool can_step(const Thread& thread) const {
    if (thread.status == Thread::Status::mid_update) return true;
    return thread.status == Thread::Status::ready &&
           (thread.next_kind != EventKind::join ||
            threads_[thread.pending.joined_thread()]->status == Thread::Status::finished);
  }
  /// Rises while the threads call hooks, so that the watchdog can tell when a thread is stuck in code that calls none.
  void beat() { ++heartbeat_; }
  [[nodiscard]] std::uint64_t heartbeat() const { return heartbeat_; }

 private:
  /// A thread's parent, and how many children that parent had started before it.
  using Descent = std::pair<ThreadNumber, std::uint32_t>;
  static constexpr Descent kBodysOwnThread{0, ~0U};

  std::array<std::unique_ptr<Thread>, kMaxThreads> threads_;
  std::vector<Thread*> started_;
  std::uint32_t started_mask_ = 0;
  std::vector<Descent> lineage_{kBodysOwnThread};  ///< Indexed by thread number.
  std::uint64_t heartbeat_ = 0;
};

}  // namespace ringside::explorer
