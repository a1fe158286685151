#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>

namespace ringside::log {

/// Writes under a temporary name and then renames, so that a failure leaves what was at `path` untouched.
/// Throws std::system_error.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// As one word of a POSIX shell command.
std::string shell_word(std::string_view text);

}  // namespace ringside::log
