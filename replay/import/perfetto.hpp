// Reads the context switches and thread names of a Perfetto trace, a packet at a time.
#pragma once

#include <string_view>

#include "log/line_reader.hpp"
#include "log/log.hpp"

namespace ringside::import {

bool looks_like_perfetto(std::string_view head) noexcept;
/// A trace cut after its first packet gives a finding. Throws InputError.
log::Log read_perfetto(log::LineReader& input);

}  // namespace ringside::import
