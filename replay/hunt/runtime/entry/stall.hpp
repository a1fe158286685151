#pragma once

#include <ucontext.h>

namespace ringside::hunt {

/// What the thread with the baton does when the watchdog finds that it takes no steps, and sends it a signal. It may be
/// spinning, which is certain when its registers only ever show the same few states.
void examine_stall(const ucontext_t& context) noexcept;

}  // namespace ringside::hunt
