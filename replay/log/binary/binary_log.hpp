// The binary log, which docs/binary-log.md describes.
#pragma once

#include <ostream>
#include <string_view>

#include "log/log_file.hpp"
#include "support/progress.hpp"

namespace ringside::log {

bool looks_like_binary_log(std::string_view head) noexcept;
/// A cut or damaged file gives its whole chunks, gaps and a finding. Throws InputError.
LogFile read_binary_log(std::string_view bytes, const support::Progress& progress = {});
void write_binary_log(const LogFile& file, std::ostream& output);

}  // namespace ringside::log
