#pragma once

#include <filesystem>
#include <fstream>
#include <system_error>

namespace ringside::detail {

/// An output file that is written under its final name, so that it is easy to find after a crash. An existing file is
/// kept as NAME.previous until commit(), and is restored on failure. Only one CaptureFile may write a path at a time.
class CaptureFile {
 public:
  /// Throws std::system_error, as does commit().
  explicit CaptureFile(const std::filesystem::path& path);
  CaptureFile(const CaptureFile&) = delete;
  CaptureFile& operator=(const CaptureFile&) = delete;
  ~CaptureFile() { restore(); }

  [[nodiscard]] std::ostream& stream() noexcept { return stream_; }
  /// Saves the errno of a failed write. Call it on the thread that wrote, since errno is thread-local.
  void note_failure() noexcept;
  void throw_if_failed();
  void commit();
  void discard();

 private:
  [[nodiscard]] std::filesystem::path beside(const char* suffix) const {
    return std::filesystem::path(path_) += suffix;
  }
  void restore() noexcept;

  /// An advisory lock on a file, which the system drops when its process dies.
  class FileLock {
   public:
    FileLock() = default;
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;
    ~FileLock() { drop(); }

    /// Creates the file if it is missing. Throws std::system_error when the file is already locked.
    void take(const std::filesystem::path& path, std::filesystem::perms permissions);
    void drop() noexcept;

   private:
    int descriptor_ = -1;
  };

  FileLock lock_;
  std::filesystem::path path_;
  std::filesystem::path previous_;
  std::ofstream stream_;
  std::error_code failure_;
};

}  // namespace ringside::detail
