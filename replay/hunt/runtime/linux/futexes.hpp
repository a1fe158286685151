// The row of futex. Its waiters are the scheduler's, so the kernel never has any.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

long use_futex(Call& call);
long order_all_threads(Call& call);

}  // namespace ringside::hunt
