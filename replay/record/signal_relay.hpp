// Passes on to the recorded program the signals that were sent to the recorder alone.
//
// One that is sent to the process group, as by Ctrl-C, has reached the program already, and nothing in it says so. So a
// witness sits in the same group with all signals blocked, and is asked whether it has that one too.
#pragma once

#include <sys/types.h>

namespace ringside::record {

void start_relaying_signals(pid_t child);
void stop_relaying_signals() noexcept;

}  // namespace ringside::record
