#pragma once

#include "analysis/locks/lock_pass.hpp"

namespace ringside::analysis {

/// Looks for lock order inversions: waits that could deadlock under another schedule. Adds at most one cycle for each
/// strongly connected group of locks, and a `lock_order_incomplete` finding wherever the search gives up, or finds a
/// cycle only by trusting a thread that had a gap.
void find_lock_orders(Analysis& analysis, const LockFacts& facts);

}  // namespace ringside::analysis
