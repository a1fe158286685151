#pragma once

#include <cstddef>
#include <ostream>

#include "analysis/analysis.hpp"

namespace ringside::report {

/// Threads by run and wait time, and fibers.
void write_sched_summary(const analysis::Analysis& analysis, std::size_t top, std::ostream& output);

}  // namespace ringside::report
