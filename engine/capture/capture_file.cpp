#include <ringside/detail/capture_file.hpp>

#if !defined(_WIN32)
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#endif

#include <cerrno>
#include <utility>

namespace ringside::detail {

namespace fs = std::filesystem;

// Windows needs no lock: it refuses to rename an open file, which has the same effect.
#if defined(_WIN32)
void CaptureFile::FileLock::take(const fs::path& /*path*/, fs::perms /*permissions*/) {}
void CaptureFile::FileLock::drop() noexcept {}
#else
void CaptureFile::FileLock::take(const fs::path& path, fs::perms permissions) {
  descriptor_ = open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, static_cast<unsigned>(permissions));
  if (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw std::system_error(EBUSY, std::generic_category(), "another recording is writing " + path.string());
}

// Closing is not enough while a forked child has the descriptor too.
void CaptureFile::FileLock::drop() noexcept {
  if (descriptor_ < 0) return;
  flock(descriptor_, LOCK_UN);
  close(std::exchange(descriptor_, -1));
}
#endif

CaptureFile::CaptureFile(const fs::path& path) : path_(path) {
  const fs::file_status old = fs::status(path);
  const bool replaces = fs::is_regular_file(old);
  const fs::perms permissions = replaces ? old.permissions() | fs::perms::owner_write : static_cast<fs::perms>(0666);
  FileLock on_old;
  if (replaces) {
    path_ = fs::canonical(path);
    on_old.take(path_, permissions);
    fs::path aside = beside(".previous");
    // NAME.previous exists only if an earlier run never finished. It is then the last complete file, so keep it.
    if (fs::exists(aside)) aside = beside(".unfinished");
    fs::rename(path_, aside, failure_);
    throw_if_failed();
    previous_ = aside;
  }
  if (replaces || !fs::exists(old)) lock_.take(path_, permissions);
  stream_.open(path_, std::ios::binary);
  if (std::error_code ignored; replaces) fs::permissions(path_, old.permissions(), ignored);
  throw_if_failed();
}

void CaptureFile::note_failure() noexcept {
  if (!stream_ && !failure_) failure_ = {errno != 0 ? errno : EIO, std::generic_category()};
}

void CaptureFile::commit() {
  stream_.close();
  throw_if_failed();
  if (!std::exchange(previous_, {}).empty()) {
    fs::remove(beside(".previous"));
    fs::remove(beside(".unfinished"));
  }
  lock_.drop();
}

void CaptureFile::discard() {
  if (fs::is_regular_file(path_)) fs::remove(path_);
  restore();
}

void CaptureFile::throw_if_failed() {
  note_failure();
  if (!failure_) return;
  restore();
  throw std::system_error(failure_, "cannot write " + path_.string());
}

void CaptureFile::restore() noexcept {
  std::error_code ignored;
  if (!previous_.empty()) fs::rename(std::exchange(previous_, {}), path_, ignored);
}

}  // namespace ringside::detail
