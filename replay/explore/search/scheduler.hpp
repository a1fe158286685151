// Which thread the exhaustive search runs next. Any choice gives the same executions, so it picks the one that wastes
// the least.
//
// A thread that is stuck on a value which has since been overwritten stays stuck, unless its read is revisited or
// deleted. Only a write that does not depend (porf) on the overwriting write can do that. So the threads that do depend
// on that write are not run, and when only those could go on, the execution is dropped.
#pragma once

#include "explore/run/execution.hpp"
#include "explore/search/revisits.hpp"

namespace ringside::explorer {

/// The stamp of the earliest read by a stuck thread whose value this write overwrites. Revisiting a later read is
/// useless: it would keep that stuck read, and only a write that depends on this one could undo it.
std::uint32_t latest_worth_revisiting(Execution& execution, const NewWrite& write);

/// Null when no thread can step, or when it has abandoned the execution.
Thread* schedule(Execution& execution);

}  // namespace ringside::explorer
