#pragma once

#include <ostream>

#include "analysis/analysis.hpp"

namespace ringside::formats {

/// Lost time as folded stacks, for flame graphs: the waiter's frames, the lock, the holder's frames, and nanoseconds.
/// A sleep on a futex has no holder.
void write_folded_stacks(const analysis::Analysis& analysis, std::ostream& output);

}  // namespace ringside::formats
