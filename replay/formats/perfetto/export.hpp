#pragma once

#include <ostream>

#include "analysis/analysis.hpp"

namespace ringside::formats {

/// A Perfetto trace, written as it is made, with no copy in memory.
void write_perfetto(const analysis::Analysis& analysis, std::ostream& output);

}  // namespace ringside::formats
