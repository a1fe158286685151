// Users' text and counts, as messages and tables show them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ringside::support {

/// A line of a file, from 1. Zero stands for the file as a whole.
using LineNumber = std::uint32_t;

/// For a message or a table: quoted where needed, with nothing that a terminal would act on.
std::string shown(std::string_view text);
/// Like shown(), but never quoted. For where a column or brackets already delimit the text.
std::string printable(std::string_view text);
/// Such as "1 lock" or "2,000 locks".
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural_ending = "s");
/// Shown in quotes and cut short, to name a piece of bad input.
std::string excerpt(std::string_view text);
/// `FILE:LINE`, or the file alone for line 0.
std::string place(std::string_view file, LineNumber line);

}  // namespace ringside::support
