// The rows that read, write and connect.
// The kernel makes each call in non-blocking mode, and the thread waits in the scheduler.
#pragma once

#include <sys/uio.h>

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

/// The call's pointers must be valid. `single` is storage for the result when the call has one buffer.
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
