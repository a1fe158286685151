#include "hunt/runtime/linux/outside.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "hunt/runtime/linux/host.hpp"

namespace ringside::hunt {
namespace {

using namespace std::chrono_literals;

struct Outside {
  std::chrono::nanoseconds delivery_time;  ///< How long the kernel may still take to deliver what was sent.
  std::chrono::nanoseconds longest_delivery;
  bool watches_input;
  bool listens;
  bool connects_inside;
  List<std::uint16_t, 1024> ports;  ///< The ports that the program listens on.
};

constinit Outside* outside = nullptr;
constinit std::array<FileIdentity, 3>* standard_files = nullptr;

bool is_internet(int family) noexcept { return family == AF_INET || family == AF_INET6; }

// The port is at the same offset in sockaddr_in and sockaddr_in6.
std::uint16_t port_of(const void* address) noexcept { return static_cast<const sockaddr_in*>(address)->sin_port; }

bool has_peer_in_the_run(int socket) noexcept {
  ucred peer{};
  socklen_t size = sizeof peer;
  system_call(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid == 0 || process_with_id(peer.pid) != nullptr;
}

}  // namespace

void share_outside(SharedSpace& space) noexcept {
  outside = space.take<Outside>();
  standard_files = space.take_uncleared<std::array<FileIdentity, 3>>();
}

void remember_hunts_descriptors() noexcept {
  for (int descriptor = 0; descriptor < 3; ++descriptor) {
    struct stat status{};
    system_call(SYS_fstat, descriptor, &status);
    (*standard_files)[descriptor] = identity_of(status.st_dev, status.st_ino);
  }
}

bool is_hunts_output(FileIdentity identity) noexcept {
  return identity == (*standard_files)[1] || identity == (*standard_files)[2];
}

void note_if_outside(int descriptor) noexcept {
  const Descriptor facts = describe(descriptor);
  const bool is_input = facts.identity == (*standard_files)[0] || facts.kind == Descriptor::Kind::other_device;
  outside->watches_input |= is_input && !is_ready(descriptor, POLLIN);
}

void note_connection(int socket, const sockaddr* address) noexcept {
  const bool is_inside = is_internet(address->sa_family)
                             ? std::ranges::count(outside->ports.all(), port_of(address)) != 0
                             : has_peer_in_the_run(socket);
  // Connecting to a local port that no one listens on fails at once, and has no peer.
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  const bool was_refused = system_call(SYS_getpeername, socket, &peer, &size) < 0 && is_ready(socket, POLLOUT);
  (is_inside ? outside->connects_inside : scheduler->outcome.has_outside_peer) |= !was_refused;
}

void note_unanswered_connection() noexcept { outside->longest_delivery = 4s; }
void note_addressed_datagram() noexcept { outside->connects_inside = true; }

void note_traffic(Descriptor descriptor) noexcept {
  // A kernel thread delivers a terminal's bytes later.
  // Loopback packets have nearly always arrived when the call returns.
  const bool is_terminal = descriptor.kind == Descriptor::Kind::pseudo_terminal;
  if (!is_terminal && descriptor.kind != Descriptor::Kind::internet_socket) return;
  outside->longest_delivery = std::max<std::chrono::nanoseconds>(outside->longest_delivery, 250ms);
  outside->delivery_time = std::max<std::chrono::nanoseconds>(outside->delivery_time, is_terminal ? 50ms : 500us);
}

void push_segments(int socket) noexcept {
  if (option_of(socket, IPPROTO_TCP, TCP_NODELAY) != 0 || option_of(socket, IPPROTO_TCP, TCP_CORK) != 0) return;
  for (const int value : {1, 0}) system_call(SYS_setsockopt, socket, IPPROTO_TCP, TCP_NODELAY, &value, sizeof value);
}

std::chrono::nanoseconds real_time_to_allow(SimulatedTime jump) noexcept {
  if (!scheduler->has_polled_waits()) return {};
  if (scheduler->outcome.has_outside_peer) return std::min<SimulatedTime>(jump, 2s);
  return jump == kNever ? outside->longest_delivery : std::exchange(outside->delivery_time, {});
}

OutsideWait find_outside_wait() noexcept {
  Task* const reader = find_task([](const Task& task) {
    return task.is_blocked && (task.operation == Operation::receive || task.operation == Operation::poll);
  });
  if (reader != nullptr && outside->watches_input) return {reader, kNeedsInputReason};
  if (reader != nullptr && (scheduler->outcome.has_outside_peer || (outside->listens && !outside->connects_inside)))
    return {reader, "waits for a peer outside the hunt; start both sides from one script, and hunt that"};
  Task* const first = find_task([](const Task& task) { return raw(task.number) == 0; });
  if (first != nullptr && first->operation == Operation::wait_signal &&
      process_of(*first).threads == scheduler->roster.size())
    return {first, "waits for a signal from outside; send it from a script, and hunt that"};
  return {};
}

long listen_on_socket(Call& call) {
  if (const long error = call.pass()) return error;
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  system_call(SYS_getsockname, call.words[0], &address, &size);
  // The C library binds a netlink socket to ask for the machine's addresses.
  outside->listens |= address.ss_family != AF_NETLINK;
  if (is_internet(address.ss_family) && std::ranges::count(outside->ports.all(), port_of(&address)) == 0)
    outside->ports.push(port_of(&address));
  return 0;
}

}  // namespace ringside::hunt
