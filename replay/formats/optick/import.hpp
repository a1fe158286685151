// Reads the threads, scopes, context switches and fibers of an Optick capture, a block at a time.
#pragma once

#include <string_view>

#include "log/log.hpp"
#include "log/text/line_reader.hpp"

namespace ringside::formats {

inline bool looks_like_optick(std::string_view head) noexcept { return head.starts_with("\x0F\xB5\x0F\xB5"); }
/// A capture cut after its description board gives a finding. Throws InputError.
log::Log read_optick(log::LineReader& input);

}  // namespace ringside::formats
