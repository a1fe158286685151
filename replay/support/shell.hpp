// The words of a command that a failure prints, ready to paste into a POSIX shell.
#pragma once

#include <string>
#include <string_view>

namespace ringside::support {

std::string shell_word(std::string_view text);

/// The program's path when it stands beside the running one, as in a build folder; otherwise its name.
std::string program_word(std::string_view name);

}  // namespace ringside::support
