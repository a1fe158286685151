#pragma once

#include <optional>
#include <string>

namespace ringside::launch {

/// The file that the shell would run for this word.
std::string path_of_program(const std::string& command);

/// Why LD_PRELOAD cannot work for this command, and what to do about it. Empty if its file shows no reason.
std::optional<std::string> why_nothing_preloads(const std::string& command);

}  // namespace ringside::launch
