#pragma once

#include <ucontext.h>

#include <csignal>

#include "hunt/runtime/scheduler/thread.hpp"

namespace ringside::hunt {

/// A substitute for a hook's stack frame, which a trap does not have.
struct TrapFrame {
  explicit TrapFrame(const ucontext_t& context) noexcept
      : words{0, static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RIP])} {}
  [[nodiscard]] Caller caller() const noexcept { return {words.data()}; }

  std::array<std::uintptr_t, 2> words;
};

/// The runtime's one signal handler: for trapped system calls, breakpoints, the cycle counter, the watchdog and the
/// program's signals.
void on_signal(int signal, siginfo_t* details, void* context);

}  // namespace ringside::hunt
