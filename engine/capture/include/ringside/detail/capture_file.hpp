#pragma once

#include <filesystem>
#include <fstream>
#include <system_error>

namespace ringside::detail {

/// A file that is written under its own name, so that a crash leaves it where it is looked for. One that was there
/// waits as NAME.previous until this one is whole, and comes back if it never is. Only one may write a name at a time.
class CaptureFile {
 public:
  /// Throws std::system_error, as does commit().
  explicit CaptureFile(const std::filesystem::path& path);
  CaptureFile(const CaptureFile&) = delete;
  CaptureFile& operator=(const CaptureFile&) = delete;
  ~CaptureFile() { restore(); }

  [[nodiscard]] std::ostream& stream() noexcept { return stream_; }
  /// Keeps the cause of a failed write, which only the thread that wrote can know.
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
  class Claim {
   public:
    Claim() = default;
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { drop(); }

    /// Makes the file if it is not there. Throws std::system_error when another has it.
    void take(const std::filesystem::path& path, std::filesystem::perms permissions);
    void drop() noexcept;

   private:
    int descriptor_ = -1;
  };

  Claim claim_;
  std::filesystem::path path_;
  std::filesystem::path previous_;
  std::ofstream stream_;
  std::error_code failure_;
};

}  // namespace ringside::detail
