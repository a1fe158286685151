// Looks, in one strongly connected group of locks, for attempts that could all be waiting at once.
//
// Listing all cycles takes exponential time. But whatever order the locks are put in, every cycle has an edge that runs
// against that order. So the locks are put in the order that the program mostly keeps, and the search starts only from
// the few edges against it. For each such edge, a breadth-first search backwards gives every lock's distance to the
// edge's held lock. An iterative deepening search forwards then uses those distances to close the cycle.
#pragma once

#include <cstdint>
#include <span>

#include "analysis/cycles/lock_attempts.hpp"

namespace ringside::analysis {

struct Witness {
  Cycle cycle;  ///< Empty when none was found. The steps lack their holds and sites.
  bool is_complete = true;
};

/// `attempts` are those that want one of `locks`. The search gives up after about `steps`.
Witness find_witness(const LockAttempts& all, std::span<const std::uint32_t> attempts,
                     std::span<const std::uint32_t> locks, std::uint64_t steps);

}  // namespace ringside::analysis
