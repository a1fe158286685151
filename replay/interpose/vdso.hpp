#pragma once

#include <ucontext.h>

namespace ringside::interpose {

/// The vDSO is the kernel's code inside each process, which reads clocks with no system call. This makes its functions
/// into plain system calls, in this process and those that it forks. Returns false if the system forbids that.
bool turn_vdso_into_system_calls() noexcept;
/// For the frame of a trapped call. One of those functions has only to return, and its unwind information is now wrong.
void return_if_in_vdso(ucontext_t& frame) noexcept;

}  // namespace ringside::interpose
