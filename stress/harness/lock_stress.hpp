#pragma once

#include "harness/run.hpp"

namespace ringside::stress {

/// Replays real lock traffic, checks it against the reference model and against what the threads saw for themselves,
/// and prints what was exercised. With the broken lock it has to fail.
Verdict stress_locks(const Options& options, bool with_broken_lock);

}  // namespace ringside::stress
