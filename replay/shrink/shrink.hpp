// Cuts a log down to the statements that one finding or failure needs.
//
// The result must show the same finding, not only one of the same kind: dropping a release gives any log an overlap,
// between two obtains that never conflicted. So a finding must keep its kind and both of its lines, and a failed
// expectation must keep its expected and actual values.
#pragma once

#include <cstddef>

#include "check/replay.hpp"
#include "log/log_file.hpp"
#include "support/progress.hpp"

namespace ringside::shrink {

struct Shrunk {
  log::LogFile file;
  bool is_minimal = true;  ///< False when the budget ran out, because most of the log is needed.
};

Shrunk to_finding(const log::LogFile& file, const analysis::Analysis& analysis, const log::Finding& finding,
                  const support::Progress& progress = {});
Shrunk to_failure(const log::LogFile& file, const check::Failure& failure, const support::Progress& progress = {});

/// Events, ring steps, tick intervals, pauses and spin requests.
std::size_t statement_count(const log::LogFile& file) noexcept;

}  // namespace ringside::shrink
