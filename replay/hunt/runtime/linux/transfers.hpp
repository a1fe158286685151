// The rows that read, write and connect. The kernel does each call, but is told not to block; the waiting is the
// hunt's.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

long receive(Call& call);
long transmit(Call& call);
/// recvmmsg and sendmmsg.
long transfer_messages(Call& call);
/// sendfile, splice and the like.
long transfer_between(Call& call);
long connect_socket(Call& call);
long shut_socket_down(Call& call);

}  // namespace ringside::hunt
