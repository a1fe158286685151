#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>

namespace ringside::log {

/// Writes under a temporary name and then renames, so that a failure leaves what was at `path` untouched.
/// Throws std::system_error.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// An environment variable, or `otherwise` when it is unset or empty.
std::string setting(const char* name, const char* otherwise);

/// Where to save a failure: in RINGSIDE_FAILURES, or else ./failures, which it makes. Throws std::system_error.
std::filesystem::path failure_path(const std::string& name);

}  // namespace ringside::log
