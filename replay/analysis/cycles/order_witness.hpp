// Looks, in one strongly connected group of locks, for attempts that could all be waiting at once.
//
// Listing cycles takes exponential time. But every cycle has an edge that runs against any order of the locks, so the
// locks are put in the order that the program mostly keeps, and only the few edges against it are tried. From each, a
// search backwards gives the distance home, and a search forwards follows that, a little deeper each time.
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
