// What the harness asks of a file: do the engine's invariants hold on it, and does it give what it expects?
#pragma once

#include <optional>
#include <vector>

#include "analysis/analysis.hpp"
#include "check/drivers/clock_replay.hpp"
#include "check/drivers/ring_replay.hpp"
#include "check/drivers/spin_replay.hpp"
#include "check/failure.hpp"
#include "log/log_file.hpp"
#include "support/progress.hpp"

namespace ringside::check {

/// What the ring, tick and spin steps of a fixture's script gave.
struct ScriptResults {
  std::optional<RingResult> ring;
  std::vector<TickResult> ticks;
  std::vector<SpinCounts> spin;
  std::vector<CalibrationResult> calibrations;
};

/// It refers to its file, so the file must outlive it.
struct Replay {
  analysis::Analysis analysis;  ///< Its findings include those of the ring's steps.
  const log::FixtureScript& script;
  ScriptResults results;
  std::vector<Failure> failures;
};

/// Analyses the trace and runs the script. Checks the invariants and, unless only a part is selected, the expectations.
Replay replay(const log::LogFile& file, const support::Progress& progress = {}, analysis::Options options = {});
Replay replay(log::LogFile&& file, const support::Progress& progress = {}, analysis::Options options = {}) = delete;

}  // namespace ringside::check
