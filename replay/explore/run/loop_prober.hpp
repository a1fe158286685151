// Tells a loop that ends by itself from one that spins until another thread writes.
//
// A thread that repeats itself is *probed*: it is given the same answers, round after round, and no events are added to
// the graph. If it leaves the loop, the loop is bounded, and is explored round by round. If its stack, registers and
// writes come out the same twice, or it only counts for millions of rounds, it spins. It then takes no more steps, and
// the search finds the executions in which it goes on by changing what its last rounds read.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_set>

#include "explore/run/outcome.hpp"
#include "explore/run/shadow.hpp"
#include "explore/run/thread_table.hpp"

namespace ringside::explorer {

class LoopProber {
 public:
  LoopProber(ThreadTable& threads, Outcome& outcome) : threads_(threads), outcome_(outcome) {}

  void begin_search();

  /// Call it when a step has brought the thread to its next operation. `known` is what an earlier probe found there.
  void note_arrival(Thread& thread, Loop known) {
    thread.loop.arrive();
    if (thread.loop.repeats() == 0) thread.in_bounded_loop = false;
    if (!thread.loop.is_repeating()) return;
    thread.in_bounded_loop |= known == Loop::bounded;
    if (known == Loop::spins) thread.status = Thread::Status::spinning;
    if (thread.in_bounded_loop && thread.loop.repeats() >= kMostRecordedRepeats) skip_long_loop(thread);
  }
  /// Whether the thread repeats itself in a loop that is not yet known to end or to spin.
  [[nodiscard]] bool needs_probe(const Thread& thread) const {
    return thread.loop.is_repeating() && outcome_.is_running() && thread.status == Thread::Status::ready &&
           !thread.in_bounded_loop;
  }
  /// A thread that spins is marked so, and its writes are undone. One that leaves its loop cannot be brought back, so
  /// the outcome becomes `run_again`.
  Loop probe(Thread& thread);
  /// Takes each plain access that the thread is about to make during a probe.
  void note_access(const Thread& thread, Range range, Touch touch);

  [[nodiscard]] bool is_probing() const { return activity_ == Activity::probing; }
  /// Whether a thread is running rounds that the graph does not record.
  [[nodiscard]] bool is_active() const { return activity_ != Activity::none; }
  /// Whether this search has skipped the later rounds of a bounded loop.
  [[nodiscard]] bool cut_a_long_loop() const { return cut_a_long_loop_; }
  /// Whether this search has taken a loop for a spin although its state changes in every round.
  [[nodiscard]] bool cut_a_counting_spin() const { return !counting_spins_.empty(); }

 private:
  enum class Activity : std::uint8_t { none, probing, skipping };
  static constexpr std::uint32_t kMostRecordedRepeats = 4096;

  Loop run_rounds(Thread& thread);
  void skip_long_loop(Thread& thread);

  ThreadTable& threads_;
  Outcome& outcome_;
  Activity activity_ = Activity::none;
  bool cut_a_long_loop_ = false;
  std::map<Address, char> overwritten_;               ///< Each byte that the probe wrote, with its value before.
  std::unordered_set<std::uint64_t> counting_spins_;  ///< The signatures of their first operations.
};

}  // namespace ringside::explorer
