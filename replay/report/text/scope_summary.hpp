#pragma once

#include <cstddef>
#include <ostream>

#include "analysis/analysis.hpp"

namespace ringside::report {

/// Scopes by total time, their call tree, and the longest instance of each.
void write_scope_summary(const analysis::Analysis& analysis, std::size_t top, std::ostream& output);

}  // namespace ringside::report
