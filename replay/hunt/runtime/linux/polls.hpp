// The rows that wait for any of several descriptors.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

long poll_entries(Call& call);
long poll_sets(Call& call);
long poll_epoll(Call& call);
long change_epoll(Call& call);

}  // namespace ringside::hunt
