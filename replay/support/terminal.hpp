#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

namespace ringside::support {

enum class Style : std::uint8_t { heading, good, bad };

/// Whether the stream is standard output or error, and that is a terminal which understands escape codes.
bool is_terminal(const std::ostream& stream);
/// In colour on a terminal, unless NO_COLOR is set.
std::string styled(std::string_view text, Style style, const std::ostream& stream);

}  // namespace ringside::support
