// Every system call of a hunted thread comes here, whoever makes it.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

/// For the thread that has the baton, which is inside. `context` is the trap's, or null for a short cut. In a new
/// process it returns as that process's thread.
long carry_out(const SystemCall& request, Caller caller, ucontext_t* context);

}  // namespace ringside::hunt
