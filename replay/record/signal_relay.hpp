// Passes on to the recorded program the signals that were sent to the recorder alone.
//
// A signal sent to the process group, as by Ctrl-C, has already reached the program, but its siginfo does not say so.
// So a *witness* process sits in the same group with all signals blocked, and is asked if it got that signal too.
#pragma once

#include <sys/types.h>

namespace ringside::record {

void start_relaying_signals(pid_t child);
void stop_relaying_signals() noexcept;

}  // namespace ringside::record
