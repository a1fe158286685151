// Finds the sizes of block for which the body can tell a reused address from a new one.
//
// To explore every reuse multiplies the executions, and most bodies never compare a freed block's address with another.
// So an execution is *rehearsed*: its steps are run again, with allocations put off until the frees that can precede
// them, and given the freed blocks. If each thread still does the same, reuse would have shown nothing new. If not, the
// search starts over, and explores the reuse of that size.
#pragma once

#include <cstdint>
#include <optional>

#include "explore/run/execution.hpp"

namespace ringside::explorer {

/// Call it after a complete execution, whose graph it overwrites. With a `sample` it makes only one rehearsal, which
/// that number picks.
void rehearse_address_reuse(Execution& execution, std::optional<std::uint64_t> sample = std::nullopt);

}  // namespace ringside::explorer
