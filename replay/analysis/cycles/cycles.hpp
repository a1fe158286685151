#pragma once

#include "analysis/locks/lock_pass.hpp"

namespace ringside::analysis {

/// Adds the findings `deadlock`, `lock_order` and `lock_order_incomplete`, and their cycles. Call after
/// measure_locks().
void find_cycles(Analysis& analysis, const LockFacts& facts);

}  // namespace ringside::analysis
