// Drives the engine with a log, and checks what comes out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ringside/fiber_tracker.hpp>
#include <ringside/lock_timeline.hpp>
#include <ringside/sample.hpp>
#include <ringside/schedule.hpp>
#include <ringside/scope_tracker.hpp>
#include <ringside/spin_counts.hpp>

#include "check/contention.hpp"
#include "check/selection.hpp"
#include "check/spread.hpp"
#include "check/time_order.hpp"
#include "log/log.hpp"
#include "support/progress.hpp"

namespace ringside::check {

/// A broken invariant, which is a fault in the engine, or an expectation that was not met.
struct Failure {
  enum class Kind : std::uint8_t { invariant, expectation };
  Kind kind{};
  log::LineNumber line = 0;
  std::string message;
};

constexpr std::string_view name_of(Failure::Kind kind) noexcept {
  return kind == Failure::Kind::invariant ? "invariant" : "expectation";
}

struct RingResult {
  RingCounters counters;
  std::vector<std::vector<std::string>> visits;
};

struct TickResult {
  std::uint32_t microseconds = 0;
  Duration nanoseconds{};
};

struct CalibrationResult {
  bool ran = false;
  std::vector<double> heard;  ///< By the listener, in this pass.
  std::vector<double> measurements;
  SpinCounts counts;
};

struct ConditionResult {
  Spread sleeps;
  TimeAndCount unfinished;  ///< Up to the exit of its thread, or the end of the log.
  std::uint64_t notifies = 0;
};

/// A thread that holds one lock and waits for another, which the next step's thread holds.
struct CycleStep {
  ThreadId thread{};
  LockId held{};
  LockId wanted{};
  EventIndex wait = log::kNoEvent;  ///< In the log, as is the obtain.
  EventIndex hold = log::kNoEvent;
  std::optional<SiteId> wait_site;
  std::optional<SiteId> hold_site;
};
using Cycle = std::vector<CycleStep>;

/// The result of a replay. It refers to its log for names and events, so the log must outlive it.
struct Replay {
  Replay(const log::Log& replayed, Selection chosen) : log(replayed), selection(std::move(chosen)), order(replayed) {}

  /// Those that are selected, and that a selected thread used, or no thread at all.
  [[nodiscard]] std::vector<LockId> selected_locks() const;
  [[nodiscard]] std::vector<const ThreadSchedule*> selected_schedules() const;

  const log::Log& log;
  Selection selection;
  TimeOrder order;
  Time first_time = order.first_time();
  Time last_time = order.last_time();
  std::uint64_t dropped = 0;  ///< As gaps and skips count them.
  std::uint64_t gaps = 0;
  std::vector<LockTimeline> locks;  ///< By LockId.
  std::vector<LockCost> costs;      ///< Likewise.
  std::vector<Cycle> cycles;
  std::vector<ConditionResult> conditions;  ///< By ConditionId.
  Schedule schedule;
  ScopeTracker scopes;
  std::vector<Spread> scope_lengths;  ///< By ScopeId.
  FiberTracker fibers;
  std::optional<RingResult> ring;
  std::vector<TickResult> ticks;
  std::vector<SpinCounts> spin;
  std::vector<CalibrationResult> calibrations;
  std::vector<log::Finding> findings;  ///< Deadlocks, lock orders and then the rest, each in order of line.
  std::vector<Failure> failures;
};

/// Replays the log, then checks the invariants and, unless only a part is selected, its expectations.
Replay replay(const log::Log& log, const support::Progress& progress = {}, Selection selection = {});
Replay replay(log::Log&& log, const support::Progress& progress = {}, Selection selection = {}) = delete;

}  // namespace ringside::check
