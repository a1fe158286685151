// Every system call of a hunted thread comes here, whoever makes it.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

/// The caller must have the baton, and be inside the runtime. `context` is the trap's, or null for a call from a hook.
/// After a fork it also returns in the child, as that process's thread.
long carry_out(const SystemCall& request, Caller caller, ucontext_t* context);

}  // namespace ringside::hunt
