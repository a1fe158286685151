#pragma once

#include <ostream>

#include "check/replay.hpp"

namespace ringside::formats {

/// Chrome's trace JSON, written as it is made, with no copy in memory.
void write_chrome_trace(const check::Replay& replay, std::ostream& output);

}  // namespace ringside::formats
