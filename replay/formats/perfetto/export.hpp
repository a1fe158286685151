#pragma once

#include <ostream>

#include "check/replay.hpp"

namespace ringside::formats {

/// A Perfetto trace, written as it is made, with no copy in memory.
void write_perfetto(const check::Replay& replay, std::ostream& output);

}  // namespace ringside::formats
