#include "explore/interface/child.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "explore/run/traps.hpp"

namespace ringside::explorer {
namespace {

template <typename Byte, typename Transfer>
bool transfer_all(std::span<Byte> bytes, Transfer transfer) {
  while (!bytes.empty()) {
    const ssize_t done = TEMP_FAILURE_RETRY(transfer(bytes));
    if (done <= 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(done));
  }
  return true;
}

// No exception may unwind into the parent's copy of the program.
[[noreturn]] void run_child(const std::function<void(int)>& work, int socket) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Traps::start_watchdog();
  work(socket);
  _exit(0);
}

}  // namespace

bool send_bytes(int socket, std::span<const std::byte> bytes) {
  return transfer_all(
      bytes, [&](std::span<const std::byte> rest) { return send(socket, rest.data(), rest.size(), MSG_NOSIGNAL); });
}

bool receive_bytes(int socket, std::span<std::byte> bytes) {
  return transfer_all(bytes, [&](std::span<std::byte> rest) { return recv(socket, rest.data(), rest.size(), 0); });
}

Child::Child(const std::function<void(int socket)>& work) {
  std::array<int, 2> ends{-1, -1};
  // Otherwise the child would write what is buffered a second time.
  std::fflush(nullptr);
  id_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  const int error = errno;
  close(ends[id_ == 0 ? 0 : 1]);
  if (id_ == 0) run_child(work, ends[1]);
  socket_ = ends[0];
  if (id_ > 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category(), "cannot start a process for the search");
}

Child::~Child() {
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
  close(socket_);
}

}  // namespace ringside::explorer
