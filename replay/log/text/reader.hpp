// Reads the text log, which docs/log-format.md describes.
#pragma once

#include <string_view>

#include "log/log_file.hpp"
#include "log/text/line_reader.hpp"

namespace ringside::log {

inline constexpr int kTextLogVersion = 1;

/// Whether the header or a statement is among the first few lines, not counting blank lines and comments.
bool looks_like_text_log(std::string_view head);

/// Throws InputError, unless the log expects to be refused.
LogFile read_text_log(LineReader& lines);
LogFile parse_text_log(std::string_view text);
/// Reads the text lines that a binary log carries. Their line numbers follow those of its events.
void add_statements(std::string_view text, LogFile& file);

}  // namespace ringside::log
