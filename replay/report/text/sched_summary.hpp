#pragma once

#include <cstddef>
#include <ostream>

#include "check/replay.hpp"

namespace ringside::report {

/// Threads by run and wait time, scopes and fibers.
void write_sched_summary(const check::Replay& replay, std::size_t top, std::ostream& output);

}  // namespace ringside::report
