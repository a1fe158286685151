// Finds the rounds of a loop that change nothing, so that a spin is one wait for a value.
//
// A round is *idle* if it only reads, or writes back what it read, and leaves the thread's registers and stack exactly
// as they were. Any execution that goes on after such a round is the same without it, and the search runs that one too.
// So the thread stops there, until a revisit gives one of the round's reads another value. A loop that counts or
// remembers is never idle, and is left to LoopProber.
//
// Snapshots are taken only at operations that have been seen to come round again. When there is a new one, the
// execution is run again, so a verdict does not depend on what ran before.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include "explore/run/memory/memory.hpp"

namespace ringside::explorer {

class IdleRounds {
 public:
  IdleRounds(const Graph& graph, Memory& memory, Outcome& outcome)
      : graph_(graph), memory_(memory), outcome_(outcome) {}

  void begin_search();
  /// Call it before the thread starts.
  void begin_thread(Thread& thread) const;

  /// Rises whenever it begins to watch more.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  [[nodiscard]] std::size_t watched_depth(ThreadNumber thread) const { return depths_[thread]; }
  [[nodiscard]] bool is_watching() const { return !heads_.empty(); }
  void note_access(Thread& thread, Range range, Touch touch) const {
    RoundLog& log = thread.rounds;
    if (changes_memory(touch) && !stack_of(thread.number).contains(range.begin)) return log.forget_snapshots();
    if (log.accesses.size() != RoundLog::kKeptAccesses) log.accesses.emplace_back();
    log.accesses[log.access_count++ % RoundLog::kKeptAccesses] = {range, thread.loop.records().size(),
                                                                  changes_memory(touch)};
  }
  /// Call it when a step has brought the thread to its next operation.
  void note_arrival(Thread& thread) const {
    const Address begin = std::exchange(thread.rounds.next_state_begin, 0);
    thread.rounds.state = begin == 0 ? Range{} : Range{begin, stack_of(thread.number).end};
    if (is_watching() && is_at_head(thread)) take_snapshot(thread);
  }

  /// Whether the thread has just finished an idle round. It may ask for the execution to be run again instead.
  [[nodiscard]] bool has_ended(Thread& thread);
  /// Of an idle thread: whether all that it touched since its last operation, it had touched just before that too. Only
  /// then does an execution in which that operation gets another value show every race of this one.
  [[nodiscard]] static bool hides_no_race(const Thread& thread);
  /// Identifies the thread's state at its pending operation, for is_known_idle(). 0 if it is not watched.
  [[nodiscard]] std::uint64_t key_of(const Thread& thread) const;
  /// Whether reading that value has been found to make an idle round that hides no race. It only saves time.
  [[nodiscard]] bool is_known_idle(std::uint64_t key, Value seen) const {
    return key != 0 && known_.contains(with_value(key, seen));
  }
  /// These two do the same for a spurious failure that is simply retried.
  void note_retry(const Thread& thread);
  [[nodiscard]] bool is_known_retry(std::uint64_t key, Value seen) const {
    return key != 0 && known_.contains(~with_value(key, seen));
  }

 private:
  /// False if that is new, so that this execution may lack what the watching needs.
  bool watch(const Thread& thread);
  static std::uint64_t with_value(std::uint64_t key, Value seen);
  [[nodiscard]] bool is_at_head(const Thread& thread) const {
    return thread.rounds.state.size() != 0 && thread.rounds.state.size() <= depths_[thread.number] &&
           std::ranges::count(heads_, thread.pending.pc) != 0;
  }
  static void take_snapshot(Thread& thread);
  [[nodiscard]] bool only_reads(std::span<const LoopWatch::Record> round) const;
  [[nodiscard]] bool is_as_before(const Thread& thread, std::size_t operations);
  [[nodiscard]] static std::uint64_t key_before(const Thread& thread, std::size_t operation);

  const Graph& graph_;
  Memory& memory_;
  Outcome& outcome_;
  std::uint64_t changes_ = 0;
  std::vector<Address> heads_;
  std::array<std::size_t, kMaxThreads> depths_{};  ///< The most bytes of each thread's stack that are compared.
  std::unordered_set<std::uint64_t> known_;
};

}  // namespace ringside::explorer
