#include "log/output_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include <fmt/core.h>

#include "log/fields.hpp"

namespace ringside::log {
namespace {

namespace fs = std::filesystem;

void write_through(const fs::path& path, const fs::path& named, const std::function<void(std::ostream&)>& write) {
  std::ofstream output(path, std::ios::binary);
  if (output) write(output);
  output.close();
  if (!output) throw std::system_error(errno, std::generic_category(), "cannot write " + shown(named.string()));
}

}  // namespace

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  const fs::file_status status = fs::status(path);
  // Renaming over /dev/stdout or a pipe would replace it.
  if (fs::is_other(status)) return write_through(path, path, write);

  const fs::path target = fs::weakly_canonical(path);
  const fs::path temporary = fmt::format("{}.{}.tmp", target.string(), getpid());
  try {
    write_through(temporary, path, write);
    if (fs::is_regular_file(status)) fs::permissions(temporary, status.permissions());
    fs::rename(temporary, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
}

std::string setting(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

fs::path failure_path(const std::string& name) {
  const fs::path folder = fs::absolute(setting("RINGSIDE_FAILURES", "failures"));
  fs::create_directories(folder);
  return folder / name;
}

}  // namespace ringside::log
