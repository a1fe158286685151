#include "support/environment.hpp"

#include <cstdlib>

namespace ringside::support {

namespace fs = std::filesystem;

std::string setting(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

fs::path failure_path(const std::string& name) {
  const fs::path folder = fs::absolute(setting("RINGSIDE_FAILURES", "failures"));
  fs::create_directories(folder);
  return folder / name;
}

}  // namespace ringside::support
