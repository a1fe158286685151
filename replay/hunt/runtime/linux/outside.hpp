// What a run depends on and does not schedule: its input, peers outside it, and the kernel's own late deliveries.
#pragma once

#include <sys/socket.h>

#include <string_view>

#include "hunt/runtime/linux/descriptors.hpp"

namespace ringside::hunt {

void share_outside(SharedSpace& space) noexcept;
/// In the server, whose three standard descriptors are the controller's.
void remember_hunts_descriptors() noexcept;
bool is_hunts_output(FileIdentity identity) noexcept;

/// A thread waits to read this descriptor. If the outside could end that wait, the run cannot be called a deadlock.
void note_if_outside(int descriptor) noexcept;
/// The socket has connected to this address, or has begun to.
void note_connection(int socket, const sockaddr* address) noexcept;
/// The kernel waits a second or more before it tries again.
void note_unanswered_connection() noexcept;
/// A datagram with an address may be the first that its socket gets.
void note_addressed_datagram() noexcept;
/// Something is about to be sent, which the kernel may deliver after the call.
void note_traffic(Descriptor descriptor) noexcept;
/// Sends what Nagle's algorithm holds back. It would wait in real time, while simulated timeouts fire.
void push_segments(int socket) noexcept;

/// How long to wait for the kernel or a peer, before the clock jumps this far.
std::chrono::nanoseconds real_time_to_allow(SimulatedTime jump) noexcept;

struct OutsideWait {
  Task* task = nullptr;
  std::string_view reason;
};
/// When no thread can run: one that only the outside could wake, if there is one.
OutsideWait find_outside_wait() noexcept;

/// The row of bind and listen.
long listen_on_socket(Call& call);

}  // namespace ringside::hunt
