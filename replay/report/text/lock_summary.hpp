#pragma once

#include <cstddef>
#include <ostream>

#include "analysis/analysis.hpp"

namespace ringside::report {

/// Locks by the time lost to them, the threads that lost it, and what was still open at the end.
void write_lock_summary(const analysis::Analysis& analysis, std::size_t top, std::ostream& output);

}  // namespace ringside::report
