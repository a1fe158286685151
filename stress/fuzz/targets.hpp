#pragma once

#include <string_view>

namespace ringside::fuzz {

/// Gives the bytes to one reader: text, binary, schedule, sched, optick or perfetto. What it accepts is replayed and
/// written in every format. Returns when all is well or the input is refused; anything else throws or crashes.
void feed(std::string_view reader, std::string_view bytes);

}  // namespace ringside::fuzz
