// Search with a bound on preemptions (Musuvathi and Qadeer, PLDI 2007).
//
// Threads take turns as they would on one processor. To switch away from a thread that could go on costs one, and so
// does a stale read, an overtaken store or a spurious failure. A switch is free when the thread ends, blocks or spins.
#pragma once

#include <cstdint>

#include "explore/search/search.hpp"

namespace ringside::explorer {

/// Every execution that costs at most that much, the cheapest first.
Progress search_interleavings(Execution& execution, const Bounds& bounds, std::uint32_t most_preemptions);

/// A short search of the executions that deviate least from the default schedule. It gives `exhausted` unless it finds
/// a failure, runs out of time, or learns something that restarts the search.
Progress::Stop look_for_shallow_bug(Execution& execution, const Bounds& bounds);

}  // namespace ringside::explorer
