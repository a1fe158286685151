// Quotes words for the commands that failures print, so that they can be pasted into a POSIX shell.
#pragma once

#include <string>
#include <string_view>

namespace ringside::support {

std::string shell_word(std::string_view text);

/// The path of program `name` if it is in the running program's folder, as in a build tree. Otherwise just its name.
std::string program_word(std::string_view name);

}  // namespace ringside::support
