#pragma once

#include <ucontext.h>

namespace ringside::hunt {

/// Runs on the thread with the baton, when the watchdog signals it for taking no steps. Each call samples the thread's
/// registers. If they only ever show the same few states, the thread is in a spin loop.
void examine_stall(const ucontext_t& context) noexcept;

}  // namespace ringside::hunt
