// What is at the other end of a descriptor: the program itself, the hunt, or the world outside.
#pragma once

#include <sys/socket.h>

#include <cstdint>

namespace ringside::hunt {

/// Called by the server, whose three standard descriptors are the controller's.
void remember_hunts_descriptors() noexcept;
/// The controller reads these all the time, so writing to them never blocks for long.
bool is_hunts_output(int descriptor) noexcept;

enum class DescriptorKind : std::uint8_t { file, random_device, socket, other };
DescriptorKind kind_of(int descriptor) noexcept;

/// A thread waits for this descriptor. If the outside could end that wait, the run cannot be called a deadlock.
void note_if_outside(int descriptor) noexcept;
void note_listener(int socket) noexcept;
/// The socket has connected to this address, or has begun to.
void note_connection(int socket, const sockaddr* address) noexcept;
/// Something is about to be sent, which the kernel may deliver after the call.
void note_traffic(int descriptor) noexcept;
/// Sends what Nagle's algorithm holds back. It would wait in real time, while simulated timeouts fire.
void push_segments(int socket) noexcept;

/// Whether wait4 with these arguments would return at once.
bool has_child_to_report(int process, int options) noexcept;

}  // namespace ringside::hunt
