#include "hunt/runtime/descriptors.hpp"

#include <linux/major.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {
namespace {

/// All zeros for a descriptor that is not open.
struct stat status_of(int descriptor) noexcept {
  struct stat status{};
  system_call(SYS_fstat, descriptor, &status);
  return status;
}

std::uint64_t identity_of(const struct stat& status) noexcept { return scramble(status.st_dev, status.st_ino); }

bool is_internet(int family) noexcept { return family == AF_INET || family == AF_INET6; }

// It is at the same place in both kinds of address.
std::uint16_t port_of(const void* address) noexcept { return static_cast<const sockaddr_in*>(address)->sin_port; }

/// -1 when the descriptor has no such option.
int option_of(int socket, int level, int name) noexcept {
  int value = -1;
  socklen_t size = sizeof value;
  system_call(SYS_getsockopt, socket, level, name, &value, &size);
  return value;
}

bool is_pseudo_terminal(const struct stat& status) noexcept {
  return S_ISCHR(status.st_mode) &&
         (status.st_rdev == makedev(TTYAUX_MAJOR, 2) || major(status.st_rdev) == UNIX98_PTY_SLAVE_MAJOR);
}

bool has_peer_in_the_run(int socket) noexcept {
  ucred peer{};
  socklen_t size = sizeof peer;
  system_call(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid == 0 || std::ranges::count(run().processes, peer.pid, &Process::id) != 0;
}

}  // namespace

void remember_hunts_descriptors() noexcept {
  for (int descriptor = 0; descriptor < 3; ++descriptor)
    region->standard_files[descriptor] = identity_of(status_of(descriptor));
}

bool is_hunts_output(int descriptor) noexcept {
  const std::uint64_t identity = identity_of(status_of(descriptor));
  return identity == region->standard_files[1] || identity == region->standard_files[2];
}

DescriptorKind kind_of(int descriptor) noexcept {
  const struct stat status = status_of(descriptor);
  if (S_ISSOCK(status.st_mode)) return DescriptorKind::socket;
  if (S_ISCHR(status.st_mode) && (status.st_rdev == makedev(1, 8) || status.st_rdev == makedev(1, 9)))
    return DescriptorKind::random_device;
  return S_ISREG(status.st_mode) ? DescriptorKind::file : DescriptorKind::other;
}

void note_if_outside(int descriptor) noexcept {
  const struct stat status = status_of(descriptor);
  const bool is_input = identity_of(status) == region->standard_files[0] || S_ISCHR(status.st_mode);
  run().watches_outside |= is_input && !is_ready(descriptor, POLLIN);
}

void note_listener(int socket) noexcept {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  system_call(SYS_getsockname, socket, &address, &size);
  run().listens = true;
  if (is_internet(address.ss_family) && std::ranges::count(run().ports.all(), port_of(&address)) == 0)
    run().ports.push(port_of(&address));
}

void note_connection(int socket, const sockaddr* address) noexcept {
  const bool is_inside = is_internet(address->sa_family) ? std::ranges::count(run().ports.all(), port_of(address)) != 0
                                                         : has_peer_in_the_run(socket);
  // Connecting to a local port that no one listens on fails at once, and has no peer.
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  const bool was_refused = system_call(SYS_getpeername, socket, &peer, &size) < 0 && is_ready(socket, POLLOUT);
  (is_inside ? run().connects_inside : outcome().has_outside_peer) |= !was_refused;
}

void note_traffic(int descriptor) noexcept {
  using namespace std::chrono_literals;
  const struct stat status = status_of(descriptor);
  // A kernel thread carries a terminal's bytes, and loopback packets are nearly always there when the call returns.
  const bool is_packet = S_ISSOCK(status.st_mode) && is_internet(option_of(descriptor, SOL_SOCKET, SO_DOMAIN));
  if (!is_packet && !is_pseudo_terminal(status)) return;
  run().delivers_late = true;
  run().delivery_time = std::max<std::chrono::nanoseconds>(run().delivery_time, is_packet ? 500us : 50ms);
}

void push_segments(int socket) noexcept {
  if (!run().delivers_late || option_of(socket, IPPROTO_TCP, TCP_NODELAY) != 0) return;
  for (const int value : {1, 0}) system_call(SYS_setsockopt, socket, IPPROTO_TCP, TCP_NODELAY, &value, sizeof value);
}

bool has_child_to_report(int process, int options) noexcept {
  const idtype_t kind = process > 0 ? P_PID : process == -1 ? P_ALL : P_PGID;
  siginfo_t details{};
  const long result = system_call(SYS_waitid, kind, process < 0 ? -process : process, &details,
                                  options | WEXITED | WNOHANG | WNOWAIT, nullptr);
  return result < 0 || details.si_pid != 0;
}

}  // namespace ringside::hunt
