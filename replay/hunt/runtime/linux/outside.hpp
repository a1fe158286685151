// What a run depends on but does not schedule:
// its input, peers outside the run, and data that the kernel delivers late.
#pragma once

#include <sys/socket.h>

#include <string_view>

#include "hunt/runtime/linux/descriptors.hpp"

namespace ringside::hunt {

void share_outside(SharedSpace& space) noexcept;
/// Call in the server, whose standard input, output and error come from the controller.
void remember_hunts_descriptors() noexcept;
bool is_hunts_output(FileIdentity identity) noexcept;

/// A thread waits to read this descriptor. If input from outside the run could end the wait, it is not a deadlock.
void note_if_outside(int descriptor) noexcept;
/// The socket has connected to this address, or has begun to.
void note_connection(int socket, const sockaddr* address) noexcept;
/// The kernel retries an unanswered connection only after a second or more, so the run must wait that long.
void note_unanswered_connection() noexcept;
/// A datagram sent to an address needs no connect, so it counts as a connection inside the run.
void note_addressed_datagram() noexcept;
/// Something is about to be sent, which the kernel may deliver after the call.
void note_traffic(Descriptor descriptor) noexcept;
/// Flushes what Nagle's algorithm holds back. The data would otherwise wait in real time while simulated timeouts fire.
void push_segments(int socket) noexcept;

/// How long to wait in real time for the kernel or a peer, before the clock jumps by `jump`.
std::chrono::nanoseconds real_time_to_allow(SimulatedTime jump) noexcept;

struct OutsideWait {
  Task* task = nullptr;
  std::string_view reason;
};
/// When no thread can run: finds a thread that only something outside the run could wake.
OutsideWait find_outside_wait() noexcept;

/// The row of bind and listen.
long listen_on_socket(Call& call);

}  // namespace ringside::hunt
