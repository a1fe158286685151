// The binary log, which docs/binary-log.md describes.
#pragma once

#include <ostream>
#include <string_view>

#include "log/log.hpp"
#include "support/progress.hpp"

namespace ringside::log {

bool looks_like_binary_log(std::string_view head) noexcept;
/// A cut or damaged file gives its whole chunks, gaps and a finding. Throws InputError.
Log read_binary_log(std::string_view file, const support::Progress& progress = {});
void write_binary_log(const Log& log, std::ostream& output);

}  // namespace ringside::log
