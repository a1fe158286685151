#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ringside::record {

/// The command to record. It is forked at once, so it inherits this process's present descriptors and signal settings.
/// It waits for release() before it calls exec, and never runs without it.
class Child {
 public:
  /// Throws std::system_error.
  Child(std::vector<std::string> command, const std::map<std::string, std::string>& environment);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t id() const noexcept { return id_; }
  /// Lets the child exec, and starts relaying signals to it. Returns the errno of a failed exec, or zero.
  [[nodiscard]] int release() const;
  /// The exit status as a shell reports it: 128 plus the signal's number if one killed it. Empty while the child runs.
  std::optional<int> status(bool waits = false);

 private:
  pid_t id_ = 0;
  int socket_ = -1;
  std::optional<int> status_;
};

}  // namespace ringside::record
