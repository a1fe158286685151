#include "support/wording.hpp"

#include <fmt/format.h>

namespace ringside::support {

std::string shown(std::string_view text) {
  std::string escaped = fmt::format("{:?}", text);
  const bool plain = !text.empty() && escaped.size() == text.size() + 2 && text.find(' ') == std::string_view::npos;
  return plain ? std::string(text) : escaped;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

std::string printable(std::string_view text) {
  const std::string escaped = fmt::format("{:?}", text);
  return escaped.substr(1, escaped.size() - 2);
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural_ending) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : plural_ending);
}

// Without quotes, so that editors can follow it.
std::string place(std::string_view file, LineNumber line) {
  return printable(file) + (line == 0 ? "" : fmt::format(":{}", line));
}

}  // namespace ringside::support
