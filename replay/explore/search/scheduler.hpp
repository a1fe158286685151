// Which thread the exhaustive search runs next. Any choice gives the same executions, so it picks the one that wastes
// the least.
//
// A thread that is stuck on a value which has since been overwritten stays stuck, unless its read is revisited or
// deleted. Only a write that does not rest on the overwriting one can do that. So the threads that do rest on it are
// left alone, and when only those could go on, the execution is dropped.
#pragma once

#include "explore/run/execution.hpp"

namespace ringside::explorer {

/// Null when no thread can step, or when it has abandoned the execution.
Thread* schedule(Execution& execution);

}  // namespace ringside::explorer
