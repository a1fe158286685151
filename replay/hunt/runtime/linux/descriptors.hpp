// Classifies file descriptors by asking the kernel. The answers are cached until any descriptor is closed.
#pragma once

#include <poll.h>
#include <sys/stat.h>

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

/// The same for every name and descriptor of one file.
enum class FileIdentity : std::uint64_t {};

inline FileIdentity identity_of(dev_t device, ino_t inode) noexcept { return FileIdentity{scramble(device, inode)}; }

struct Descriptor {
  enum class Kind : std::uint8_t {
    closed,
    file,          ///< Never blocks.
    process_file,  ///< In /proc.
    random_device,
    hunts_output,  ///< The pipe to the controller, which drains it all the time.
    local_socket,
    internet_socket,
    pseudo_terminal,
    other_device,
    pipe,
    events,  ///< An eventfd, a timer and the like.
  };

  [[nodiscard]] bool is_socket() const noexcept { return kind == Kind::local_socket || kind == Kind::internet_socket; }
  [[nodiscard]] bool can_block() const noexcept { return kind > Kind::hunts_output; }

  Kind kind{};
  FileIdentity identity{};
};

Descriptor describe(int descriptor) noexcept;
void forget_descriptors() noexcept;

/// A descriptor with an error is ready too, since a call on it would not block.
inline bool is_ready(int descriptor, short events) noexcept {
  pollfd entry{descriptor, events, 0};
  return system_call(SYS_poll, &entry, 1, 0) != 0;
}

/// -1 when the descriptor has no such option.
int option_of(int socket, int level, int name) noexcept;

/// Sets O_NONBLOCK on the descriptor for the object's lifetime. No other thread runs meanwhile, so none can notice.
class NonBlocking {
 public:
  explicit NonBlocking(int descriptor) noexcept;
  NonBlocking(const NonBlocking&) = delete;
  NonBlocking& operator=(const NonBlocking&) = delete;
  ~NonBlocking();

 private:
  int descriptor_;
  long flags_;
};

bool is_blocking(int descriptor) noexcept;

/// The open file that a call waits on. As in the kernel, the wait goes on if another thread closes the descriptor.
class AwaitedFile {
 public:
  explicit AwaitedFile(int descriptor) noexcept : descriptor_(descriptor) {}
  AwaitedFile(const AwaitedFile&) = delete;
  AwaitedFile& operator=(const AwaitedFile&) = delete;
  ~AwaitedFile();

  /// The descriptor that refers to the file now: a private copy, if the original has been closed.
  [[nodiscard]] int descriptor() const noexcept { return waiter_.awaited_descriptor.value_or(descriptor_); }
  long wait(Call& call, const Wait& wait, OnSignal on_signal);

 private:
  Task& waiter_ = *current;
  int descriptor_;
  bool is_copy_ = false;
};

/// One word for each number, so that a close races with a use of the descriptor, as under ThreadSanitizer.
inline constinit std::array<std::uint64_t, 1024> file_descriptors{};

// Rows.
long close_descriptors(Call& call);
long control_descriptor(Call& call);
long control_device(Call& call);
long lock_whole_file(Call& call);

}  // namespace ringside::hunt
