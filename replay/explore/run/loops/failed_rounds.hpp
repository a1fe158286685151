// Stops a thread after a *failed round*, an iteration of a loop that has achieved nothing, so that such rounds add no
// executions to the search. After SAVer (Kokologiannakis, Ren and Vafeiadis, FMCAD 2021), but on machine code, and as
// the thread runs.
//
// Such a round only reads atomics, or writes back what it read. It comes in two kinds:
//
// - An *idle* round leaves the thread as it found it, apart from registers and stack slots that will never be read. An
//   execution that continues after the round is the same without the round.
// - A *retried* attempt ends by reading a newer value than its first load did, as a failed compare-exchange does. The
//   thread is then just where it would be if the load had read that value. Speculation finds out whether that is so.
//
// The search also runs the execution without the round. So the thread stops, until a revisit gives one of the round's
// reads another value. A loop that counts or remembers has neither kind of round, and is left to LoopProber.
//
// A thread's state is copied only at *heads*: operations that have been seen to begin such a round. When a new head is
// found, the execution is run again, so that a verdict does not depend on what ran before.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "explore/run/loops/speculation.hpp"
#include "explore/run/memory/memory.hpp"

namespace ringside::explorer {

class FailedRounds {
 public:
  FailedRounds(const Graph& graph, ThreadTable& threads, Memory& memory, Outcome& outcome)
      : graph_(graph), memory_(memory), outcome_(outcome), speculation_(threads, memory) {}

  void begin_search();
  /// Call it before the thread starts.
  void begin_thread(Thread& thread) const;

  /// Rises whenever a head is added, or more of a thread's stack is watched.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  [[nodiscard]] std::size_t watched_depth(ThreadNumber thread) const { return depths_[thread]; }
  [[nodiscard]] bool is_watching() const { return !heads_.empty(); }
  static void note_access(Thread& thread, Range range, Touch touch);
  [[nodiscard]] Speculation& speculation() { return speculation_; }
  /// Call it when a step has brought the thread to its next operation. `known` is what judge() said there before.
  void note_arrival(Thread& thread, Loop known) const {
    const Address begin = std::exchange(thread.rounds.next_state_begin, 0);
    thread.rounds.state = begin == 0 ? Range{} : Range{begin, stack_of(thread.number).end};
    if (is_watching()) copy_state_at_a_head(thread);
    if (known == Loop::idle || known == Loop::retried) stop(thread, known);
  }

  /// Stops the thread if it has just finished a failed round, and returns the round's kind. It may instead ask for the
  /// execution to be run again.
  Loop judge(Thread& thread);
  /// For a stopped thread: whether each plain access since its last operation repeats one made shortly before that
  /// operation. Only then do all the races of this execution also show when that operation reads another value.
  [[nodiscard]] static bool hides_no_race(const Thread& thread);

  /// Identifies the thread's state at its pending operation, for is_known_idle(). 0 if it is not watched.
  [[nodiscard]] std::uint64_t key_of(const Thread& thread) const;
  /// Whether reading that value has been found to make an idle round that hides no race. It only saves time.
  [[nodiscard]] bool is_known_idle(std::uint64_t key, Value seen) const {
    return key != 0 && known_.contains(with_value(key, seen));
  }
  /// The same cache, for a spurious failure after which the thread simply retries.
  void note_retry(const Thread& thread);
  [[nodiscard]] bool is_known_retry(std::uint64_t key, Value seen) const {
    return key != 0 && known_.contains(~with_value(key, seen));
  }

 private:
  using Round = std::span<const LoopWatch::Record>;

  [[nodiscard]] bool only_reads(const LoopWatch::Record& record) const;
  /// The operations from an earlier load up to the last read, if that load could have got the last read's value
  /// instead. Empty if there is no such load.
  [[nodiscard]] Round last_attempt(const Thread& thread) const;
  void stop(Thread& thread, Loop kind) const;

  /// Starts to watch the head, to this depth of the stack. Returns false if that is new, since this execution then
  /// lacks the earlier copies of the thread's state.
  bool watch(ThreadNumber thread, Address head, std::size_t depth);
  [[nodiscard]] bool is_head(ThreadNumber thread, Address code, std::size_t depth) const {
    return depth != 0 && depth <= depths_[thread] && std::ranges::count(heads_, code) != 0;
  }
  void copy_state_at_a_head(Thread& thread) const;
  /// The thread as it was before the round, or null.
  const RoundLog::Arrival* arrival_before(const Thread& thread, Round round);

  [[nodiscard]] bool differs_only_in_dead_values(const Thread& thread, std::string_view other_state);
  [[nodiscard]] bool is_unchanged_since(const Thread& thread, const RoundLog::Arrival& arrival);
  bool is_idle(Thread& thread, Round round);
  bool is_retried(Thread& thread, Round attempt);
  /// Returns false if the round has an access that must not be left out.
  bool hide_accesses(const Thread& thread, Round round, std::span<const Speculation::Access> kept);

  static std::uint64_t with_value(std::uint64_t key, Value seen);
  [[nodiscard]] static std::uint64_t key_before(const Thread& thread, std::size_t operation, std::string_view state);

  const Graph& graph_;
  Memory& memory_;
  Outcome& outcome_;
  Speculation speculation_;
  std::uint64_t changes_ = 0;
  std::vector<Address> heads_;
  std::array<std::size_t, kMaxThreads> depths_{};  ///< The most bytes of each thread's stack that are compared.
  std::unordered_set<std::uint64_t> known_;
  std::vector<std::pair<Range, HiddenAccesses::Conflict>> hidden_;
};

}  // namespace ringside::explorer
