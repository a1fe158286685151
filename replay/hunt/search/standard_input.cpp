#include "hunt/search/standard_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace ringside::hunt {
namespace {

constexpr std::size_t kMostPipedBytes = 256 << 20;

/// Returns POLLIN, POLLHUP, or 0 on timeout.
int await_input(int descriptor, std::chrono::milliseconds limit, short events = POLLIN) {
  pollfd entry{descriptor, events, 0};
  poll(&entry, 1, static_cast<int>(limit.count()));
  return entry.revents;
}

/// If the writer has finished, the pipe is copied and not consumed, since the caller may be a shell loop that reads it.
int pipe_to_read_from() {
  std::array<int, 2> copy{};
  if ((await_input(STDIN_FILENO, std::chrono::milliseconds(50), 0) & POLLHUP) == 0 ||
      pipe2(copy.data(), O_CLOEXEC) != 0)
    return STDIN_FILENO;
  const int capacity = fcntl(STDIN_FILENO, F_GETPIPE_SZ);
  const bool is_copied =
      fcntl(copy[1], F_SETPIPE_SZ, capacity) >= capacity && tee(STDIN_FILENO, copy[1], capacity, 0) >= 0;
  close(copy[1]);
  return is_copied ? copy[0] : STDIN_FILENO;
}

}  // namespace

StandardInput::StandardInput(bool may_read_a_pipe, std::chrono::milliseconds read_timeout)
    : read_timeout_(read_timeout) {
  struct stat input{};
  struct stat nothing{};
  fstat(STDIN_FILENO, &input);
  stat("/dev/null", &nothing);
  if (S_ISREG(input.st_mode) || (S_ISCHR(input.st_mode) && input.st_rdev == nothing.st_rdev)) {
    path_ = "/proc/self/fd/0";
    position_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  } else if (may_read_a_pipe && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode))) {
    is_silent_pipe_ = await_input(STDIN_FILENO, std::chrono::milliseconds(50)) == 0;
    if (!is_silent_pipe_) read_pipe();
  }
}

bool StandardInput::await_pipe() {
  if (!std::exchange(is_silent_pipe_, false)) return false;
  read_pipe();
  return !path_.empty();
}

void StandardInput::read_pipe() {
  const int source = pipe_to_read_from();
  const int copy = memfd_create("input", MFD_CLOEXEC);
  std::array<char, 1 << 16> bytes;
  for (std::size_t total = 0; total <= kMostPipedBytes && await_input(source, read_timeout_) != 0;) {
    const ssize_t count = read(source, bytes.data(), bytes.size());
    if (count == 0) path_ = fmt::format("/proc/self/fd/{}", copy);
    if (count <= 0 || write(copy, bytes.data(), static_cast<std::size_t>(count)) != count) break;
    total += static_cast<std::size_t>(count);
  }
  // Input that does not end is withheld, and a program that waits for it is refused.
  if (path_.empty()) close(copy);
}

void StandardInput::become_input(int silence) const noexcept {
  const int own = path_.empty() ? silence : open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  lseek(own, position_, SEEK_SET);
  dup2(own, STDIN_FILENO);
}

}  // namespace ringside::hunt
