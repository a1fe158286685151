#pragma once

#include "analysis/analysis.hpp"

namespace ringside::analysis {

/// Looks for lock order inversions: waits that could deadlock under another schedule. Adds at most one cycle for each
/// strongly connected group of locks, and a `lock_order_incomplete` finding wherever the search gives up.
void find_lock_orders(Analysis& analysis);

}  // namespace ringside::analysis
