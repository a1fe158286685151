#pragma once

#include "analysis/analysis.hpp"

namespace ringside::analysis {

/// Adds the findings `deadlock`, `lock_order` and `lock_order_incomplete`, and their cycles. It needs the timelines.
void find_cycles(Analysis& analysis);

}  // namespace ringside::analysis
