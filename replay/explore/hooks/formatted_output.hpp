// The memory that a call of the printf family touches: its format, its strings, and the targets of %n.
#pragma once

#include "explore/hooks/detour.hpp"

namespace ringside::explorer {

/// The format is the call's argument at this position, and its values follow it.
void observe_format(Thread& thread, const SavedRegisters& call, int position);
/// The same where a va_list follows it.
void observe_format_list(Thread& thread, const SavedRegisters& call, int position);

}  // namespace ringside::explorer
