// A trap costs several times as much as a system call. So hooks for the commonest calls, the *short cuts*, call their
// rows of the system-call table directly.
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "hunt/runtime/entry/plain_access.hpp"
#include "hunt/runtime/linux/addresses.hpp"
#include "hunt/runtime/linux/descriptors.hpp"
#include "hunt/runtime/linux/table.hpp"
#include "hunt/runtime/linux/transfers.hpp"

using namespace ringside::hunt;

namespace {

/// AddressSanitizer's interceptors come next in the lookup order, and must run so that they can check the buffers.
bool takes_short_cuts() noexcept { return scheduled() != nullptr && !has_address_sanitizer(); }

bool is_output(long number) noexcept {
  return number == SYS_write || number == SYS_pwrite64 || number == SYS_writev || number == SYS_sendto ||
         number == SYS_sendmsg;
}
bool is_input(long number) noexcept {
  return number == SYS_read || number == SYS_pread64 || number == SYS_readv || number == SYS_recvfrom ||
         number == SYS_recvmsg;
}

void check_buffers(const SystemCall& request, std::size_t bytes, Touch touch, Caller caller) {
  iovec single{};
  for (const iovec& buffer : buffers_of(request, single)) {
    access_for_caller(buffer.iov_base, std::min(buffer.iov_len, bytes), touch, caller);
    bytes -= std::min(buffer.iov_len, bytes);
  }
}

void check_descriptor(unsigned descriptor, Touch touch, Caller caller) {
  if (descriptor > STDERR_FILENO && descriptor < file_descriptors.size())
    access_for_caller(&file_descriptors[descriptor], 1, touch, caller);
}

void check_before(const SystemCall& request, Caller caller) {
  if (request.number == SYS_close) check_descriptor(request.integer(0), Touch::write, caller);
  if (is_input(request.number) || is_output(request.number)) check_descriptor(request.integer(0), Touch::read, caller);
  if (is_output(request.number)) check_buffers(request, SIZE_MAX, Touch::read, caller);
}

long take_short_cut(const SystemCall& request, Caller caller) {
  set_inside(*current, true);
  const long result = carry_out(request, caller, nullptr);
  leave(*current);
  return ringside::interpose::with_errno(result);
}

/// For a cancellation point. Cancellation is asynchronous during the call, so pthread_cancel sends a signal, which
/// interrupts the call as any other signal would.
long take_cancellable_short_cut(const SystemCall& request, Caller caller) {
  int type = 0;
  if (is_checked(caller)) check_before(request, caller);
  RINGSIDE_REAL(pthread_setcanceltype)(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
  const long result = take_short_cut(request, caller);
  RINGSIDE_REAL(pthread_setcanceltype)(type, nullptr);
  if (result > 0 && is_input(request.number) && is_checked(caller))
    check_buffers(request, result, Touch::write, caller);
  return result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_SHORT_CUT_BY(take, Result, name, parameters, arguments, ...) \
  RINGSIDE_HOOK Result name parameters {                                      \
    if (!takes_short_cuts()) return RINGSIDE_REAL(name) arguments;            \
    return static_cast<Result>(take(call_of(__VA_ARGS__), RINGSIDE_CALLER));  \
  }
#define RINGSIDE_SHORT_CUT(...) RINGSIDE_SHORT_CUT_BY(take_short_cut, __VA_ARGS__)
#define RINGSIDE_CANCELLABLE(...) RINGSIDE_SHORT_CUT_BY(take_cancellable_short_cut, __VA_ARGS__)

// `mode` is passed in a register, so it is safe to read even if the caller has not given one.
#define RINGSIDE_OPEN(name, hook, parameters, arguments, directory)                                              \
  RINGSIDE_HOOK int hook parameters __asm__(#name);                                                              \
  int hook parameters {                                                                                          \
    if (!takes_short_cuts()) return RINGSIDE_REAL(name) arguments;                                               \
    const SystemCall request = call_of(SYS_openat, directory, path, flags, __OPEN_NEEDS_MODE(flags) ? mode : 0); \
    return static_cast<int>(take_cancellable_short_cut(request, RINGSIDE_CALLER));                               \
  }

// clang-format off
#define RINGSIDE_FILE_SHORT_CUTS(bits)                                                                                   \
  RINGSIDE_OPEN(open##bits, open_hook##bits, (const char* path, int flags, mode_t mode), (path, flags, mode), AT_FDCWD)  \
  RINGSIDE_OPEN(openat##bits, openat_hook##bits, (int folder, const char* path, int flags, mode_t mode),                 \
                (folder, path, flags, mode), folder)                                                                     \
  RINGSIDE_CANCELLABLE(ssize_t, pread##bits, (int file, void* bytes, size_t size, off_t at), (file, bytes, size, at),    \
                       SYS_pread64, file, bytes, size, at)                                                               \
  RINGSIDE_CANCELLABLE(ssize_t, pwrite##bits, (int file, const void* bytes, size_t size, off_t at),                      \
                       (file, bytes, size, at), SYS_pwrite64, file, bytes, size, at)                                     \
  RINGSIDE_SHORT_CUT(off_t, lseek##bits, (int file, off_t by, int from) noexcept, (file, by, from), SYS_lseek, file, by, from) \
  RINGSIDE_SHORT_CUT(int, fstat##bits, (int file, struct stat##bits* status) noexcept, (file, status), SYS_fstat, file, status) \
  RINGSIDE_SHORT_CUT(int, stat##bits, (const char* path, struct stat##bits* status) noexcept, (path, status),            \
                     SYS_newfstatat, AT_FDCWD, path, status, 0)                                                          \
  RINGSIDE_SHORT_CUT(int, lstat##bits, (const char* path, struct stat##bits* status) noexcept, (path, status),           \
                     SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW)                                        \
  RINGSIDE_SHORT_CUT(int, fstatat##bits, (int folder, const char* path, struct stat##bits* status, int flags) noexcept,  \
                     (folder, path, status, flags), SYS_newfstatat, folder, path, status, flags)
// NOLINTEND(bugprone-macro-parentheses)

RINGSIDE_FILE_SHORT_CUTS()
RINGSIDE_FILE_SHORT_CUTS(64)

RINGSIDE_CANCELLABLE(ssize_t, read, (int file, void* bytes, size_t size), (file, bytes, size), SYS_read, file, bytes, size)
RINGSIDE_CANCELLABLE(ssize_t, write, (int file, const void* bytes, size_t size), (file, bytes, size), SYS_write, file, bytes, size)
RINGSIDE_CANCELLABLE(ssize_t, readv, (int file, const iovec* parts, int count), (file, parts, count), SYS_readv, file, parts, count)
RINGSIDE_CANCELLABLE(ssize_t, writev, (int file, const iovec* parts, int count), (file, parts, count), SYS_writev, file, parts, count)
RINGSIDE_CANCELLABLE(int, close, (int file), (file), SYS_close, file)

RINGSIDE_CANCELLABLE(ssize_t, recv, (int file, void* bytes, size_t size, int flags), (file, bytes, size, flags),
                     SYS_recvfrom, file, bytes, size, flags)
RINGSIDE_CANCELLABLE(ssize_t, send, (int file, const void* bytes, size_t size, int flags), (file, bytes, size, flags),
                     SYS_sendto, file, bytes, size, flags)
RINGSIDE_CANCELLABLE(ssize_t, recvfrom, (int file, void* bytes, size_t size, int flags, sockaddr* from, socklen_t* length),
                     (file, bytes, size, flags, from, length), SYS_recvfrom, file, bytes, size, flags, from, length)
RINGSIDE_CANCELLABLE(ssize_t, sendto, (int file, const void* bytes, size_t size, int flags, const sockaddr* to, socklen_t length),
                     (file, bytes, size, flags, to, length), SYS_sendto, file, bytes, size, flags, to, length)
RINGSIDE_CANCELLABLE(ssize_t, recvmsg, (int file, msghdr* message, int flags), (file, message, flags), SYS_recvmsg, file, message, flags)
RINGSIDE_CANCELLABLE(ssize_t, sendmsg, (int file, const msghdr* message, int flags), (file, message, flags),
                     SYS_sendmsg, file, message, flags)

RINGSIDE_CANCELLABLE(int, poll, (pollfd* entries, nfds_t count, int limit), (entries, count, limit), SYS_poll, entries, count, limit)
RINGSIDE_CANCELLABLE(int, epoll_wait, (int set, epoll_event* events, int most, int limit), (set, events, most, limit),
                     SYS_epoll_wait, set, events, most, limit)
RINGSIDE_SHORT_CUT(int, epoll_ctl, (int set, int change, int file, epoll_event* event) noexcept, (set, change, file, event),
                   SYS_epoll_ctl, set, change, file, event)

RINGSIDE_SHORT_CUT(int, clock_gettime, (clockid_t clock, timespec* time) noexcept, (clock, time), SYS_clock_gettime, clock, time)
RINGSIDE_SHORT_CUT(int, gettimeofday, (timeval* time, void* zone) noexcept, (time, zone), SYS_gettimeofday, time, zone)
RINGSIDE_SHORT_CUT(time_t, time, (time_t* copy) noexcept, (copy), SYS_time, copy)
RINGSIDE_SHORT_CUT(int, sched_yield, () noexcept, (), SYS_sched_yield)
// clang-format on

// Counts as a read of both descriptors: another thread may go on using the replaced number, but must not close it.
RINGSIDE_HOOK int dup2(int file, int copy) noexcept {
  for (const int descriptor : {file, copy}) {
    if (is_checked(RINGSIDE_CALLER)) check_descriptor(descriptor, Touch::read, RINGSIDE_CALLER);
  }
  return RINGSIDE_REAL(dup2)(file, copy);
}

RINGSIDE_HOOK clock_t clock() noexcept {
  if (scheduled() == nullptr) return RINGSIDE_REAL(clock)();
  timespec time{};
  take_short_cut(call_of(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &time), RINGSIDE_CALLER);
  return length_of(time) / std::chrono::microseconds(1);
}

RINGSIDE_HOOK long syscall(long number, ...) noexcept {
  va_list rest;
  va_start(rest, number);
  const SystemCall call = SystemCall::from_list(number, rest);
  va_end(rest);
  return number == SYS_futex && scheduled() != nullptr ? take_short_cut(call, RINGSIDE_CALLER)
                                                       : call.pass_to(RINGSIDE_REAL(syscall));
}
