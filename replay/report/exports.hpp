// Traces for other tools. Both are written as they are made, with no copy in memory.
#pragma once

#include <ostream>

#include "check/replay.hpp"

namespace ringside::report {

void write_perfetto(const check::Replay& replay, std::ostream& output);
void write_chrome_trace(const check::Replay& replay, std::ostream& output);

}  // namespace ringside::report
