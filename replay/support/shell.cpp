#include "support/shell.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include <fmt/format.h>

namespace ringside::support {

std::string shell_word(std::string_view text) {
  const auto is_safe = [](unsigned char character) {
    return std::isalnum(character) != 0 ||
           std::string_view("_-+./:=,@").find(static_cast<char>(character)) != std::string::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  std::string word = "'";
  for (const char character : text) {
    if (std::iscntrl(static_cast<unsigned char>(character)) != 0) {
      // A terminal would act on a control character, so it is written $'\ooo', as bash, zsh and POSIX.1-2024 accept.
      word += fmt::format("'$'\\{:03o}''", character);
    } else {
      word += character == '\'' ? std::string("'\\''") : std::string(1, character);
    }
  }
  return word + '\'';
}

std::string program_word(std::string_view name) {
  std::error_code ignored;
  const std::filesystem::path sibling = std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename(name);
  return shell_word(std::filesystem::exists(sibling, ignored) ? sibling.string() : name);
}

}  // namespace ringside::support
