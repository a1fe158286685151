#include "support/terminal.hpp"

#include <unistd.h>

#include <array>
#include <iostream>

#include <fmt/format.h>
#include <ringside/types.hpp>

#include "support/environment.hpp"

namespace ringside::support {

bool is_terminal(const std::ostream& stream) {
  if (&stream != &std::cout && &stream != &std::cerr) return false;
  return isatty(&stream == &std::cout ? STDOUT_FILENO : STDERR_FILENO) != 0 && setting("TERM", "") != "dumb";
}

std::string styled(std::string_view text, Style style, const std::ostream& stream) {
  constexpr std::array<std::string_view, 3> kCodes{"1", "32", "1;31"};
  if (!is_terminal(stream) || !setting("NO_COLOR", "").empty()) return std::string(text);
  return fmt::format("\x1B[{}m{}\x1B[0m", kCodes[raw(style)], text);
}

}  // namespace ringside::support
