#include <ringside/detail/capture_file.hpp>

#include <cerrno>
#include <utility>

namespace ringside::detail {

namespace fs = std::filesystem;

CaptureFile::CaptureFile(const fs::path& path) : path_(path) {
  if (fs::is_regular_file(path)) {
    path_ = fs::canonical(path);
    fs::path aside = beside(".previous");
    // That one is left only by a run that never finished, and is then the last that is whole.
    if (fs::exists(aside)) aside = beside(".unfinished");
    fs::rename(path_, aside, failure_);
    throw_if_failed();
    previous_ = aside;
  }
  stream_.open(path_, std::ios::binary);
  throw_if_failed();
}

void CaptureFile::note_failure() noexcept {
  if (!stream_ && !failure_) failure_ = {errno != 0 ? errno : EIO, std::generic_category()};
}

void CaptureFile::commit() {
  stream_.close();
  throw_if_failed();
  if (std::exchange(previous_, {}).empty()) return;
  fs::remove(beside(".previous"));
  fs::remove(beside(".unfinished"));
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
