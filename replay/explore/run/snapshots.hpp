// Lets an execution start in the middle, where its steps diverge from those of the last execution.
//
// While a plan is followed, a *snapshot* is taken now and then: a copy of the threads, their stacks, the heap and what
// the body has written outside. The graph and the race detector's shadow are not copied, but rewound. The next plan
// resumes from the latest snapshot whose steps it shares.
//
// This only saves time. No snapshot is taken once the execution has done what a copy cannot repeat, such as printing or
// reading what the last execution left. All are dropped when the start of the body might go differently.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "explore/run/loops/failed_rounds.hpp"
#include "explore/run/memory/accepted_races.hpp"
#include "explore/run/memory/allocation_log.hpp"
#include "explore/run/memory/free_lists.hpp"
#include "explore/run/memory/memory.hpp"

namespace ringside::explorer {

class Snapshots {
 public:
  /// All that has a state within an execution.
  struct Parts {
    Graph& graph;
    ThreadTable& threads;
    Memory& memory;
    const FailedRounds& failed_rounds;
    AcceptedRaces& races;
    FreeLists& free_lists;
    AllocationLog& allocations;
  };

  explicit Snapshots(const Parts& parts) : parts_(parts) {}

  /// Drops all snapshots.
  void turn(bool is_on);
  [[nodiscard]] bool is_on() const { return is_on_; }
  /// Since it was last turned on.
  [[nodiscard]] bool has_resumed() const { return has_resumed_; }

  /// Call it between two executions. Restores the latest snapshot whose steps are a prefix of the plan, and returns
  /// their number. Returns nothing if there is none, and the execution must begin as usual.
  std::optional<std::size_t> resume(std::span<const Step> plan, std::uint64_t work);
  /// Call it before each step of that plan. `work` is Execution::work().
  void take_if_worthwhile(std::uint64_t work) {
    const std::size_t here = static_cast<std::size_t>(parts_.graph.size());
    // Take each snapshot at least half way from the last one to the fork, since depth-first order makes the next plans
    // diverge earlier and earlier.
    if (here <= fork_ && here - steps_.size() >= fork_ - here && work - work_at_last_ >= kLeastWork) take(work);
  }
  /// Call it before any other run, such as a rehearsal, so that the snapshots outlast it.
  void set_aside() {
    if (count_ != 0 && !is_set_aside_) swap_with_spares();
  }

 private:
  struct SavedLogs {
    std::uint64_t version = 0;
    ThreadLogs logs;
    std::vector<CallStack::Frame> frames;
    std::vector<char> thread_locals;
  };
  struct SavedThread {
    ThreadState state;
    Thread* thread;
    const SavedLogs* logs;  ///< Shared between snapshots while the thread does not run.
    Fiber::Context context;
  };
  struct Snapshot {
    Graph::Mark graph;
    std::vector<SavedThread> threads;
    std::size_t logs_in_use = 0;
    std::vector<Range> ranges;  ///< The stacks and the heap.
    std::vector<char> bytes;
    std::size_t total_bytes = 0;  ///< Including the earlier snapshots.
    Memory::Saved memory;
    AllocationLog allocations;
    FreeLists::Lists free_lists;
    std::vector<Range> benign_races;
  };

  /// What a snapshot costs apart from its bytes.
  static constexpr std::uint64_t kLeastWork = 24;

  [[nodiscard]] std::uint64_t changes() const { return parts_.memory.changes() + parts_.failed_rounds.changes(); }
  [[nodiscard]] bool can_be_taken() const;
  std::size_t list_ranges(std::vector<Range>& ranges) const;
  void take(std::uint64_t work);
  const SavedLogs* save_logs(const Thread& thread, const SavedLogs* earlier, std::size_t& logs_in_use);
  void restore(const Snapshot& snapshot);
  void swap_with_spares();

  Parts parts_;
  bool is_on_ = false;
  bool has_resumed_ = false;
  // These two never shrink, so that later snapshots allocate nothing.
  std::deque<Snapshot> snapshots_;
  std::deque<SavedLogs> logs_;
  std::size_t count_ = 0;
  Plan steps_;  ///< Up to the latest snapshot.
  Plan last_plan_;
  std::size_t fork_ = 0;  ///< Where this plan diverges from the last execution.
  std::uint64_t work_at_last_ = 0;
  std::uint64_t changes_seen_ = 0;
  bool is_set_aside_ = false;
  Graph spare_graph_;
  Shadow spare_shadow_;
};

}  // namespace ringside::explorer
