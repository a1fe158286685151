// Which thread the exhaustive search runs next. Any choice gives the same executions, so it picks the one that wastes
// the least.
//
// A thread that is stuck on a value which has since been overwritten stays stuck, unless its read is revisited or
// deleted. Only a write that does not rest on the overwriting one can do that. So the threads that do rest on it are
// left alone, and when only those could go on, the execution is dropped.
#pragma once

#include "explore/run/execution.hpp"
#include "explore/search/revisits.hpp"

namespace ringside::explorer {

/// The stamp of the earliest stuck read that the write leaves behind. A revisit of a later read would keep that one,
/// and could itself be undone only by a write that rests on this one.
std::uint32_t latest_worth_revisiting(Execution& execution, const NewWrite& write);

/// Null when no thread can step, or when it has abandoned the execution.
Thread* schedule(Execution& execution);

}  // namespace ringside::explorer
