#include "support/output_file.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace ringside::support {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> unfinished_file{nullptr};

extern "C" void remove_unfinished_and_die(int number) {
  if (const char* const path = unfinished_file) unlink(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

/// Removed on any way out, unless it has been renamed by then.
class TemporaryFile {
 public:
  explicit TemporaryFile(const fs::path& target) : path_(fmt::format("{}.{}.tmp", target.string(), getpid())) {
    unfinished_file = path_.c_str();
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    unlink(path_.c_str());
    unfinished_file = nullptr;
  }

  [[nodiscard]] const fs::path& path() const noexcept { return path_; }

 private:
  fs::path path_;
};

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
  const TemporaryFile temporary(target);
  write_through(temporary.path(), path, write);
  if (fs::is_regular_file(status)) fs::permissions(temporary.path(), status.permissions());
  fs::rename(temporary.path(), target);
}

void clean_up_on_signals() {
  // Past a limit on file size, a write should fail and not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, remove_unfinished_and_die) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace ringside::support
