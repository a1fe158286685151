#pragma once

#include <filesystem>
#include <string>

namespace ringside::support {

/// An environment variable, or `otherwise` when it is unset or empty.
std::string setting(const char* name, const char* otherwise);

/// Where to save a failure: in RINGSIDE_FAILURES, or else ./failures, which it makes. Throws std::system_error.
std::filesystem::path failure_path(const std::string& name);

}  // namespace ringside::support
