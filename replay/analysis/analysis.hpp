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
#include "analysis/locks/contention.hpp"
#include "analysis/observer.hpp"
#include "analysis/selection.hpp"
#include "analysis/spread.hpp"
#include "analysis/time_order.hpp"
#include "log/log.hpp"
#include "support/progress.hpp"

namespace ringside::analysis {

struct ConditionResult {
  Spread sleeps;
  TimeAndCount unfinished;  ///< Up to the exit of its thread, or the end of the log.
  std::uint64_t notifies = 0;
};

/// It refers to its log for names and events, so the log must outlive it.
struct Analysis {
  Analysis(const log::Log& trace, Selection chosen) : log(trace), selection(std::move(chosen)), order(trace) {}

  /// The selected locks, without those that only unselected threads used.
  [[nodiscard]] std::vector<LockId> selected_locks() const;
  [[nodiscard]] std::vector<const ThreadSchedule*> selected_schedules() const;
  /// Keeps `findings` in their order.
  void add_findings(std::span<const log::Finding> more);

  const log::Log& log;
  Selection selection;
  TimeOrder order;
  Time first_time = order.first_time();
  Time last_time = order.last_time();
  std::uint64_t dropped = 0;  ///< The events that gaps and skips say were lost.
  std::uint64_t gaps = 0;
  std::vector<LockTimeline> locks;  ///< By LockId.
  std::vector<LockCost> costs;      ///< Likewise.
  std::vector<Cycle> cycles;
  std::vector<ConditionResult> conditions;  ///< By ConditionId.
  Schedule schedule;
  ScopeTracker scopes;
  std::vector<Spread> scope_lengths;  ///< By ScopeId.
  FiberTracker fibers;
  std::vector<log::Finding> findings;  ///< Deadlocks, lock orders and then the rest, each in order of line.
};

/// Replays the log through the engine. The observer is optional.
Analysis analyse(const log::Log& log, const support::Progress& progress = {}, Selection selection = {},
                 Observer* observer = nullptr);
Analysis analyse(log::Log&& log, const support::Progress& progress = {}, Selection selection = {},
                 Observer* observer = nullptr) = delete;

}  // namespace ringside::analysis
