#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace ringside::support {

/// Writes under a temporary name and then renames, so that a failure leaves what was at `path` untouched.
/// Throws std::system_error.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// Makes Ctrl-C and similar signals remove the temporary file. Only for a program with no signal handlers of its own.
void clean_up_on_signals();

}  // namespace ringside::support
