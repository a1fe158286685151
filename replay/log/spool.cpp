#include "log/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/environment.hpp"
#include "support/wording.hpp"

namespace ringside::log {
namespace {

// The default is not /tmp, which is often a tmpfs and so takes memory.
std::string spool_folder() { return support::setting("TMPDIR", "/var/tmp"); }

[[noreturn]] void refuse_to_spool() {
  throw std::system_error(errno, std::generic_category(),
                          "a long log needs room in " + support::shown(spool_folder()) + ", or another TMPDIR");
}

int make_nameless_file() {
  std::string name = spool_folder() + "/ringside-XXXXXX";
  const int file = mkostemp(name.data(), O_CLOEXEC);
  if (file < 0) refuse_to_spool();
  unlink(name.c_str());
  return file;
}

}  // namespace

Spool::Spool(const std::filesystem::path& file)
    : file_(open(file.c_str(), O_RDONLY | O_CLOEXEC)), file_bytes_(std::filesystem::file_size(file)) {}

Spool::~Spool() {
  if (file_ >= 0) close(file_);
}

std::uint64_t Spool::append(std::string_view bytes) {
  const std::uint64_t start = size();
  if (file_ < 0 && memory_.size() + bytes.size() <= memory_bytes_) {
    memory_ += bytes;
    return start;
  }
  if (file_ < 0) file_ = make_nameless_file();
  while (!bytes.empty()) {
    const ssize_t written = write(file_, bytes.data(), bytes.size());
    if (written < 0) refuse_to_spool();
    bytes.remove_prefix(static_cast<std::size_t>(written));
    file_bytes_ += static_cast<std::uint64_t>(written);
  }
  return start;
}

void Spool::read(std::uint64_t offset, std::span<char> bytes) const {
  std::size_t done = offset < memory_.size() ? memory_.copy(bytes.data(), bytes.size(), offset) : 0;
  while (done < bytes.size()) {
    const ssize_t count =
        pread(file_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done - memory_.size()));
    if (count <= 0) throw std::system_error(count == 0 ? EIO : errno, std::generic_category(), "cannot read the log");
    done += static_cast<std::size_t>(count);
  }
}

}  // namespace ringside::log
