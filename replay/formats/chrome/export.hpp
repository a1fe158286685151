#pragma once

#include <ostream>

#include "analysis/analysis.hpp"

namespace ringside::formats {

/// Chrome's trace JSON, written as it is made, with no copy in memory.
void write_chrome_trace(const analysis::Analysis& analysis, std::ostream& output);

}  // namespace ringside::formats
