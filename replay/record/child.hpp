#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ringside::record {

/// The recorded command. It is forked at once, with this process's descriptors and signal settings, but is held back
/// until release(); without that it never runs.
class Child {
 public:
  /// Throws std::system_error.
  Child(std::vector<std::string> command, const std::map<std::string, std::string>& environment);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t id() const noexcept { return id_; }
  /// From here on, signals that are sent to this process go to the child. Returns why exec failed, or zero.
  [[nodiscard]] int release() const;
  /// As a shell gives it: 128 plus the number of a signal that ended it.
  std::optional<int> status(bool waits = false);

 private:
  pid_t id_ = 0;
  int socket_ = -1;
  std::optional<int> status_;
};

}  // namespace ringside::record
