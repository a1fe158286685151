// A forked copy of the search, and the socket to it.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <span>

namespace ringside::explorer {

/// These two return false when the other end has gone.
bool send_bytes(int socket, std::span<const std::byte> bytes);
bool receive_bytes(int socket, std::span<std::byte> bytes);

class Child {
 public:
  /// The child calls `work` with its end of the socket, and ends. Throws std::system_error.
  explicit Child(const std::function<void(int socket)>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Kills it.
  ~Child();

  [[nodiscard]] int socket() const { return socket_; }

 private:
  pid_t id_ = 0;
  int socket_ = -1;
};

}  // namespace ringside::explorer
