// Drives the engine with a log, and checks what comes out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ringside/fibers.hpp>
#include <ringside/lock_timeline.hpp>
#include <ringside/pause_history.hpp>
#include <ringside/sample.hpp>
#include <ringside/schedule.hpp>
#include <ringside/scopes.hpp>

#include "check/spread.hpp"
#include "check/time_order.hpp"
#include "log/log.hpp"
#include "log/progress.hpp"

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

/// The result of a replay. It refers to its log for names and events, so the log must outlive it.
struct Replay {
  explicit Replay(const log::Log& replayed) : log(replayed), order(replayed) {}

  const log::Log& log;
  TimeOrder order;
  Time first_time = order.first_time();
  Time last_time = order.last_time();
  std::uint64_t dropped = 0;  ///< As gaps and skips count them.
  std::uint64_t gaps = 0;
  std::vector<LockTimeline> locks;  ///< By LockId.
  Schedule schedule;
  ScopeTracker scopes;
  std::vector<Spread> scope_lengths;  ///< By ScopeId.
  FiberTracker fibers;
  std::optional<RingResult> ring;
  std::vector<TickResult> ticks;
  std::vector<SpinCounts> spin;
  std::vector<CalibrationResult> calibrations;
  std::vector<log::Finding> findings;  ///< In order of line.
  std::vector<Failure> failures;
};

/// Replays the log, then checks the invariants and its expectations.
Replay replay(const log::Log& log, const log::Progress& progress = {});
Replay replay(log::Log&& log, const log::Progress& progress = {}) = delete;

/// Its threads' time in the waiting state, and in waits that never ended.
Duration lost_time(const LockTimeline& lock, Time end);

}  // namespace ringside::check
