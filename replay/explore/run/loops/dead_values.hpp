// Whether a word on a suspended thread's stack is dead, so that the thread can never read its value again.
#pragma once

#include "explore/run/loops/liveness.hpp"

namespace ringside::explorer {

/// `hook_frame` is the frame pointer of the hook in which the thread is suspended. The hook has pushed all callee-saved
/// registers just below it. `cas_expected` is a variable whose address was taken only to be given to a
/// compare-exchange.
bool is_dead(Address hook_frame, Address word, Liveness::ByteMask bytes, Range cas_expected);

}  // namespace ringside::explorer
