// What the thread with the baton does when the watchdog finds that it takes no steps, and sends it a signal.
//
// It may be asleep in a system call that no hook saw, as when fread reads a pipe or glibc takes one of its own locks.
// No other thread is running, so it would stay asleep, and when the signal comes makes no difference. The handler
// blocks in the scheduler for the same thing, and the call is restarted once it would succeed.
//
// Or it may be spinning. That is certain when its registers only ever show the same few states.
#pragma once

#include <ucontext.h>

namespace ringside::hunt {

/// Whether a thread that is asleep in this system call can be signalled, with no effect that the program could see.
bool is_restartable(long number, long timeout_argument) noexcept;
void examine_stall(ucontext_t& context);

}  // namespace ringside::hunt
