// The rows that read, write and connect. The kernel does each call, but is told not to block; the waiting is the
// hunt's.
#pragma once

#include <sys/uio.h>

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

/// It follows the call's pointers, so those must be good. `single` is room for a call with one buffer.
std::span<const iovec> buffers_of(const SystemCall& call, iovec& single) noexcept;

long receive(Call& call);
long transmit(Call& call);
/// recvmmsg and sendmmsg.
long transfer_messages(Call& call);
/// sendfile, splice and the like.
long transfer_between(Call& call);
long connect_socket(Call& call);
long shut_socket_down(Call& call);

}  // namespace ringside::hunt
