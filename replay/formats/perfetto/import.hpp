// Reads the context switches and thread names of a Perfetto trace, a packet at a time.
#pragma once

#include <string_view>

#include "log/log.hpp"
#include "log/text/line_reader.hpp"

namespace ringside::formats {

bool looks_like_perfetto(std::string_view head) noexcept;
/// A trace that is truncated after its first packet gives a finding. Throws InputError.
log::Log read_perfetto(log::LineReader& input);

}  // namespace ringside::formats
