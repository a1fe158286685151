// Reads the text log, which docs/log-format.md describes.
#pragma once

#include <string_view>

#include "log/log.hpp"
#include "log/text/line_reader.hpp"

namespace ringside::log {

inline constexpr int kTextLogVersion = 1;

/// Whether one of the first few lines that say anything is the header or has the shape of a statement.
bool looks_like_text_log(std::string_view head);

/// Throws InputError, unless the log expects to be refused.
Log read_text_log(LineReader& lines);
Log parse_text_log(std::string_view text);
/// Adds lines of the text log to a log from elsewhere, and numbers them on from its events.
void add_statements(std::string_view text, Log& log);

}  // namespace ringside::log
