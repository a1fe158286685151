// The futex system call. Waiters block in the scheduler, so the kernel never has any.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

long use_futex(Call& call);
long order_all_threads(Call& call);

}  // namespace ringside::hunt
