// What a user asks of a trace: contention, deadlocks, scheduling, scopes and findings.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <ringside/fiber_tracker.hpp>
#include <ringside/lock_timeline.hpp>
#include <ringside/schedule.hpp>
#include <ringside/scope_tracker.hpp>

#include "analysis/cycles/cycle.hpp"
#include "analysis/locks/results.hpp"
#include "analysis/observer.hpp"
#include "analysis/scopes.hpp"
#include "analysis/selection.hpp"
#include "analysis/sleeps.hpp"
#include "analysis/suppressions.hpp"
#include "analysis/time_order.hpp"
#include "log/log.hpp"
#include "support/progress.hpp"

namespace ringside::analysis {

/// How much is kept. Each level takes more memory than the one before, and all give the same figures.
enum class Detail : std::uint8_t {
  families,  ///< Figures for families, and only for the costliest single locks and those still open at the end.
  each,      ///< Figures for every lock and condition.
  history,   ///< Also every segment and mark.
};

struct Options {
  Detail detail = Detail::history;
  Selection selection;
  Suppressions suppressions;
  /// The rows that a table will show. A lock that can get no row may be left out of `families`.
  std::size_t rows = SIZE_MAX;
};

/// It refers to its log for names and events, so the log must outlive it.
struct Analysis : Options {
  static constexpr std::size_t kCostliestLocks = 300;

  Analysis(const log::Log& trace, Options options) : Options(std::move(options)), log(trace), order(trace) {}

  [[nodiscard]] std::vector<const LockResult*> selected_locks() const;
  [[nodiscard]] std::vector<const ThreadSchedule*> selected_schedules() const;
  /// Adds findings, and keeps `findings` sorted.
  void add_findings(std::span<const log::Finding> more);

  const log::Log& log;
  TimeOrder order;
  Time first_time = order.first_time();
  Time last_time = order.last_time();
  std::uint64_t dropped = 0;  ///< The events that gaps and skips say were lost.
  std::uint64_t gaps = 0;
  Duration stalled{};  ///< How long the recorder held threads up.

  std::vector<LockFamily> families;     ///< Costliest first. Locks that are selected by name form one family each.
  RowCounts left_out;                   ///< The table rows of the locks left out of `families`.
  std::vector<LockResult> locks;        ///< Sorted by LockId, and indexed by it when all locks are kept.
  std::vector<LockTimeline> timelines;  ///< By LockId, or empty.
  std::uint64_t reader_intervals = 0;   ///< See LockMeter.
  std::vector<Cycle> cycles;
  std::vector<ConditionFamily> condition_families;  ///< By time asleep.
  std::vector<ConditionResult> conditions;          ///< By ConditionId, or empty.
  Schedule schedule;
  std::map<ThreadId, Duration> unexplained_sleep;  ///< Empty for a kernel trace.

  ScopeTracker scopes;
  std::vector<Spread> scope_lengths;                   ///< By ScopeId.
  std::vector<std::vector<Duration>> scope_quantiles;  ///< Likewise.
  /// Keyed by scope and index in its `longest`. Each list has the longest wait first.
  std::map<std::pair<ScopeId, std::size_t>, std::vector<InstanceWait>> instance_waits;
  FiberTracker fibers;

  std::vector<log::Finding> findings;  ///< Deadlocks, lock orders and then the rest, each in order of line.
  std::uint64_t suppressed = 0;        ///< Findings, and waits that were kept out of the search for lock orders.
};

/// Replays the log through the engine. The observer is optional.
Analysis analyse(const log::Log& log, const support::Progress& progress = {}, Options options = {},
                 Observer* observer = nullptr);
Analysis analyse(log::Log&& log, const support::Progress& progress = {}, Options options = {},
                 Observer* observer = nullptr) = delete;

}  // namespace ringside::analysis
