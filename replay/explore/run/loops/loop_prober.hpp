// Tells a loop that ends by itself from one that spins until another thread writes.
//
// A thread that repeats itself is *probed*: it is given the same answers, round after round, and no events are added to
// the graph. If it leaves the loop, the loop is bounded, and is explored round by round. If its stack, registers and
// writes come out the same twice, or it only counts for millions of rounds, it spins. It then takes no more steps, and
// the search finds the executions in which it goes on by changing what its last rounds read.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "explore/run/loops/probe_memo.hpp"
#include "explore/run/memory/heap.hpp"
#include "explore/run/memory/shadow.hpp"
#include "explore/run/outcome.hpp"
#include "explore/run/threads/thread_table.hpp"

namespace ringside::explorer {

class LoopProber {
 public:
  LoopProber(const Graph& graph, ThreadTable& threads, const Heap& heap, Outcome& outcome)
      : graph_(graph), threads_(threads), heap_(heap), outcome_(outcome) {}

  void begin_search();

  /// Call it when a step has brought the thread to its next operation. `known` is what an earlier probe found there.
  void note_arrival(Thread& thread, Loop known) {
    thread.loop.arrive();
    if (thread.loop.repeats() == 0) thread.in_bounded_loop = false;
    if (!thread.loop.is_repeating()) return;
    if (known == Loop::lengthy) return skip_long_loop(thread);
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
  void note_access(Range range, Touch touch);

  [[nodiscard]] bool is_probing() const { return activity_ == Activity::probing; }
  /// Whether a thread is running rounds that the graph does not record.
  [[nodiscard]] bool is_active() const { return activity_ != Activity::none; }
  /// Whether this search has skipped the later rounds of a bounded loop.
  [[nodiscard]] bool cut_a_long_loop() const { return cut_a_long_loop_; }
  /// Whether this search has taken a loop for a spin although its state changes in every round.
  [[nodiscard]] bool cut_a_counting_spin() const { return cut_a_counting_spin_; }

 private:
  enum class Activity : std::uint8_t { none, probing, skipping };
  static constexpr std::uint32_t kMostRecordedRepeats = 4096;

  /// Eight bytes that the probe touched.
  struct Touched {
    Address granule;
    std::uint64_t before;
    bool is_written;
  };

  enum class Finding : std::uint8_t { ends, repeats_exactly, repeats_after_a_while, only_counts };

  [[nodiscard]] std::uint64_t key_of(const Thread& thread) const;
  [[nodiscard]] std::string state_of(const Thread& thread) const;
  Finding run_rounds(Thread& thread);
  Finding run_and_remember(Thread& thread, std::uint64_t key);
  void skip_long_loop(Thread& thread);

  const Graph& graph_;
  ThreadTable& threads_;
  const Heap& heap_;
  Outcome& outcome_;
  Activity activity_ = Activity::none;
  bool cut_a_long_loop_ = false;
  bool cut_a_counting_spin_ = false;
  ProbeMemo memo_;
  // Of the probe that is running.
  std::vector<Touched> touched_;
  std::unordered_map<Address, std::size_t> places_;  ///< Of each granule in `touched_`.
  Range own_stack_;
  Range new_blocks_;
  std::uint64_t accesses_ = 0;
  std::uint32_t operations_ = 0;
};

}  // namespace ringside::explorer
