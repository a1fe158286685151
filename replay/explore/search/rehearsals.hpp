// A *rehearsal* runs the steps of an execution again with one thing changed. If each thread still does the same, that
// thing need not be explored. If not, the search starts over and takes it into account. Two things are tried:
//
// - The globals have the values that they had before the search. That tells a global which only collects outcomes from
//   a global which changes what the body does.
// - Allocations are put off until the frees that can precede them, and are given the freed blocks. To explore every
//   reuse multiplies the executions, and most bodies never compare a freed block's address with another.
#pragma once

#include <cstdint>
#include <optional>

#include "explore/run/execution.hpp"

namespace ringside::explorer {

/// Call it after a complete execution, whose graph it overwrites. With a `sample` it tries only one reuse of
/// addresses, which that number picks.
void rehearse(Execution& execution, std::optional<std::uint64_t> sample = std::nullopt);

}  // namespace ringside::explorer
