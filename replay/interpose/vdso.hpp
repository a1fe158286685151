#pragma once

#include <ucontext.h>

namespace ringside::interpose {

/// The vDSO is the kernel's code inside each process, which reads clocks with no system call. This makes its functions
/// into plain system calls, in this process and those that it forks. Returns false if the system forbids that.
bool turn_vdso_into_system_calls() noexcept;
/// Takes the signal frame of a trapped call. If the call came from a patched vDSO function, this moves the frame to
/// that function's caller. The function has only a `ret` left, and its unwind information no longer matches its code.
void return_if_in_vdso(ucontext_t& frame) noexcept;

}  // namespace ringside::interpose
