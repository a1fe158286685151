// Reading, writing, connecting and closing. The descriptors are real; only the waiting is the scheduler's.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <climits>
#include <utility>

#include "hunt/runtime/descriptors.hpp"
#include "hunt/runtime/hooks/hook.hpp"

using namespace ringside::hunt;

namespace {

/// Which descriptors are joined is not known, so all stand for one object.
const void* all_descriptors() noexcept { return pointer_to(1); }

bool is_polled_ready(const void* context) noexcept {
  const pollfd& entry = *static_cast<const pollfd*>(context);
  return is_ready(entry.fd, entry.events);
}

/// Its status flags, if a call in this direction can block on it.
std::optional<int> flags_if_blocking(int descriptor, short events, int call_flags) noexcept {
  const long flags = system_call(SYS_fcntl, descriptor, F_GETFL);
  const bool is_wrong_end = (flags & O_ACCMODE) == (events == POLLIN ? O_WRONLY : O_RDONLY);
  if (flags < 0 || (flags & O_NONBLOCK) != 0 || is_wrong_end || (call_flags & MSG_DONTWAIT) != 0) return std::nullopt;
  return static_cast<int>(flags);
}

/// Returns the error with which the call should fail, or 0.
int await_descriptor(Thread& self, int descriptor, short events) {
  timeval limit{};
  socklen_t size = sizeof limit;
  system_call(SYS_getsockopt, descriptor, SOL_SOCKET, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit, &size);
  const timespec length{limit.tv_sec, limit.tv_usec * 1000};
  const SimulatedTime deadline = limit.tv_sec == 0 && limit.tv_usec == 0 ? kNever : deadline_in(&length);
  const pollfd entry{descriptor, events, 0};
  if (events == POLLIN) note_if_outside(descriptor);
  while (!is_ready(descriptor, events)) {
    const Woken woken = block_cancellably(self, {.deadline = deadline, .is_over = is_polled_ready, .context = &entry});
    if (woken == Woken::timed_out) return EAGAIN;
    if (woken == Woken::interrupted) return EINTR;
  }
  return 0;
}

template <typename Call>
ssize_t receive(Thread& self, Caller caller, int descriptor, int flags, Call call) {
  step(self, Operation::receive, all_descriptors(), caller);
  if (!is_ready(descriptor, POLLIN) && flags_if_blocking(descriptor, POLLIN, flags)) {
    if (const int error = await_descriptor(self, descriptor, POLLIN)) return by_errno(error);
  }
  const ssize_t result = call();
  if (result >= 0) observe_input(self);
  run().kernel_changed = true;
  return result;
}

ssize_t read_bytes(Thread& self, Caller caller, int descriptor, void* buffer, std::size_t size) {
  if (kind_of(descriptor) == DescriptorKind::random_device) return fill_randomly(self, buffer, size);
  return receive(self, caller, descriptor, size == 0 ? MSG_DONTWAIT : 0,
                 [&] { return RINGSIDE_REAL(read)(descriptor, buffer, size); });
}

ssize_t receive_bytes(Thread& self, Caller caller, int socket, void* buffer, std::size_t size, int flags,
                      sockaddr* sender, socklen_t* sender_size) {
  int type = 0;
  socklen_t type_size = sizeof type;
  if ((flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL)
    system_call(SYS_getsockopt, socket, SOL_SOCKET, SO_TYPE, &type, &type_size);
  std::size_t done = 0;
  do {
    const ssize_t count = receive(self, caller, socket, flags, [&] {
      return RINGSIDE_REAL(recvfrom)(socket, static_cast<char*>(buffer) + done, size - done, flags & ~MSG_WAITALL,
                                     sender, sender_size);
    });
    if (count <= 0) return done != 0 ? static_cast<ssize_t>(done) : count;
    done += static_cast<std::size_t>(count);
  } while (type == SOCK_STREAM && done < size);
  return static_cast<ssize_t>(done);
}

/// Makes the call with the descriptor set not to block, which no other thread is running to see.
template <typename Call>
ssize_t send_some(Thread& self, int descriptor, int status_flags, Call call) {
  for (;;) {
    pthread_testcancel();
    system_call(SYS_fcntl, descriptor, F_SETFL, status_flags | O_NONBLOCK);
    const ssize_t count = call();
    system_call(SYS_fcntl, descriptor, F_SETFL, status_flags);
    run().kernel_changed = true;
    if (count >= 0 || errno != EAGAIN) return count;
    if (const int error = await_descriptor(self, descriptor, POLLOUT)) return by_errno(error);
  }
}

/// A blocking write goes on until all is written.
template <typename Call>
ssize_t send_all(Thread& self, int descriptor, int flags, std::span<const iovec> parts, Call call) {
  const bool is_sure_to_fit = parts.size() == 1 && parts[0].iov_len <= PIPE_BUF && is_ready(descriptor, POLLOUT);
  const std::optional<int> status = is_sure_to_fit ? std::nullopt : flags_if_blocking(descriptor, POLLOUT, flags);
  if (!status || is_hunts_output(descriptor)) return call();
  ssize_t total = send_some(self, descriptor, *status, call);
  if (total < 0) return total;
  const bool is_socket = kind_of(descriptor) == DescriptorKind::socket;
  std::size_t start = 0;
  for (const iovec& part : parts) {
    while (std::cmp_less(total, start + part.iov_len)) {
      const char* const rest = static_cast<const char*>(part.iov_base) + (total - start);
      const std::size_t size = start + part.iov_len - total;
      const ssize_t count = send_some(self, descriptor, *status, [&] {
        return is_socket ? RINGSIDE_REAL(sendto)(descriptor, rest, size, flags, nullptr, 0)
                         : RINGSIDE_REAL(write)(descriptor, rest, size);
      });
      if (count <= 0) return total;
      total += count;
    }
    start += part.iov_len;
  }
  return total;
}

/// For any call that may let a thread which waits on a descriptor go on.
template <typename Call>
auto affect_peer(Thread& self, Caller caller, Operation operation, int descriptor, Call call) {
  step(self, operation, all_descriptors(), caller);
  observe_output(self);
  note_traffic(descriptor);
  const auto result = call();
  const int error = errno;
  push_segments(descriptor);
  run().kernel_changed = true;
  proceed(self, caller);
  errno = error;
  return result;
}

template <typename Call>
ssize_t send_parts(Thread& self, Caller caller, int descriptor, int flags, std::span<const iovec> parts, Call call) {
  return affect_peer(self, caller, Operation::send, descriptor,
                     [&] { return send_all(self, descriptor, flags, parts, call); });
}

std::array<iovec, 1> one_part(const void* buffer, std::size_t size) noexcept {
  return {{{const_cast<void*>(buffer), size}}};
}

std::span<const iovec> parts_of(const iovec* parts, std::size_t count) noexcept {
  return {parts, count <= IOV_MAX ? count : 0};
}

int connect_socket(Thread& self, Caller caller, int socket, const sockaddr* address, socklen_t size) {
  return affect_peer(self, caller, Operation::send, socket, [&] {
    const int result = RINGSIDE_REAL(connect)(socket, address, size);
    if (result == 0 || errno == EINPROGRESS) note_connection(socket, address);
    return result;
  });
}

int close_descriptor(Thread& self, Caller caller, int descriptor) {
  return affect_peer(self, caller, Operation::close, descriptor, [&] {
    remove_timer(descriptor);
    return RINGSIDE_REAL(close)(descriptor);
  });
}

int as_listener(int result, int socket) noexcept {
  if (result == 0) note_listener(socket);
  return result;
}

/// Each datagram with an address may be the first that its socket gets.
int addressed(int flags, const void* address) noexcept {
  run().connects_inside |= address != nullptr;
  return flags;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_RECEIVER(Result, name, parameters, arguments, flags) \
  RINGSIDE_SCHEDULED(                                                 \
      Result, name, parameters, arguments,                            \
      static_cast<Result>(receive(self, caller, file, flags, [&] { return RINGSIDE_REAL(name) arguments; })))
#define RINGSIDE_SENDER(name, parameters, arguments, flags, parts) \
  RINGSIDE_SCHEDULED(ssize_t, name, parameters, arguments,         \
                     send_parts(self, caller, file, flags, parts, [&] { return RINGSIDE_REAL(name) arguments; }))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
RINGSIDE_SCHEDULED(ssize_t, read, (int file, void* buffer, std::size_t size), (file, buffer, size),
                   read_bytes(self, caller, file, buffer, size))
RINGSIDE_SCHEDULED(ssize_t, recvfrom, (int file, void* buffer, std::size_t size, int flags, sockaddr* from, socklen_t* length),
                   (file, buffer, size, flags, from, length),
                   receive_bytes(self, caller, file, buffer, size, flags, from, length))
RINGSIDE_RECEIVER(ssize_t, readv, (int file, const iovec* parts, int count), (file, parts, count), 0)
RINGSIDE_RECEIVER(ssize_t, recvmsg, (int file, msghdr* message, int flags), (file, message, flags), flags)
RINGSIDE_RECEIVER(int, accept, (int file, sockaddr* from, socklen_t* length), (file, from, length), 0)
RINGSIDE_RECEIVER(int, accept4, (int file, sockaddr* from, socklen_t* length, int flags), (file, from, length, flags), 0)

RINGSIDE_SENDER(write, (int file, const void* buffer, std::size_t size), (file, buffer, size), 0, one_part(buffer, size))
RINGSIDE_SENDER(writev, (int file, const iovec* parts, int count), (file, parts, count), 0, parts_of(parts, count))
RINGSIDE_SENDER(sendto, (int file, const void* buffer, std::size_t size, int flags, const sockaddr* to, socklen_t length),
                (file, buffer, size, flags, to, length), addressed(flags, to), one_part(buffer, size))
RINGSIDE_SENDER(sendmsg, (int file, const msghdr* message, int flags), (file, message, flags),
                addressed(flags, message->msg_name), parts_of(message->msg_iov, message->msg_iovlen))

RINGSIDE_SCHEDULED(int, connect, (int file, const sockaddr* to, socklen_t length), (file, to, length),
                   connect_socket(self, caller, file, to, length))
RINGSIDE_SCHEDULED(int, shutdown, (int file, int how) noexcept, (file, how),
                   affect_peer(self, caller, Operation::close, file, [&] { return RINGSIDE_REAL(shutdown)(file, how); }))
RINGSIDE_SCHEDULED(int, close, (int file), (file), close_descriptor(self, caller, file))
RINGSIDE_SCHEDULED(int, bind, (int file, const sockaddr* address, socklen_t length) noexcept, (file, address, length),
                   as_listener(RINGSIDE_REAL(bind)(file, address, length), file))
RINGSIDE_SCHEDULED(int, listen, (int file, int backlog) noexcept, (file, backlog),
                   as_listener(RINGSIDE_REAL(listen)(file, backlog), file))

// glibc makes these from the calls above, out of the hooks' sight. The last three are for _FORTIFY_SOURCE.
RINGSIDE_HOOK ssize_t recv(int file, void* buffer, std::size_t size, int flags) {
  return recvfrom(file, buffer, size, flags, nullptr, nullptr);
}
RINGSIDE_HOOK ssize_t send(int file, const void* buffer, std::size_t size, int flags) {
  return sendto(file, buffer, size, flags, nullptr, 0);
}
RINGSIDE_HOOK int eventfd_read(int file, std::uint64_t* count) { return read(file, count, sizeof *count) < 0 ? -1 : 0; }
RINGSIDE_HOOK int eventfd_write(int file, std::uint64_t count) { return write(file, &count, sizeof count) < 0 ? -1 : 0; }
RINGSIDE_HOOK ssize_t __read_chk(int file, void* buffer, std::size_t size, std::size_t room) {
  return read(file, buffer, checked_size(size, room));
}
RINGSIDE_HOOK ssize_t __recv_chk(int file, void* buffer, std::size_t size, std::size_t room, int flags) {
  return recv(file, buffer, checked_size(size, room), flags);
}
RINGSIDE_HOOK ssize_t __recvfrom_chk(int file, void* buffer, std::size_t size, std::size_t room, int flags,
                                     sockaddr* from, socklen_t* length) {
  return recvfrom(file, buffer, checked_size(size, room), flags, from, length);
}
// clang-format on
