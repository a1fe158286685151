// Cuts a log down to the statements that one finding or failure needs.
//
// It has to stay the same one. Dropping a release would give any log an overlap, between two obtains that never
// conflicted; so a finding must keep its kind and both of its lines, and an expectation its expected and actual values.
#pragma once

#include <cstddef>

#include "check/replay.hpp"
#include "log/log.hpp"
#include "support/progress.hpp"

namespace ringside::shrink {

struct Shrunk {
  log::Log log;
  bool is_minimal = true;  ///< False when it gave up on a log that mostly has to stay.
};

Shrunk to_finding(const check::Replay& source, const log::Finding& finding, const support::Progress& progress = {});
Shrunk to_failure(const log::Log& log, const check::Failure& failure, const support::Progress& progress = {});

/// Events, ring steps, tick intervals, pauses and spin requests.
std::size_t statement_count(const log::Log& log) noexcept;

}  // namespace ringside::shrink
