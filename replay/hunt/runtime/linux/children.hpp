// Processes that have ended, and the rows that wait for them.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

void share_children(SharedSpace& space) noexcept;
/// The process's threads must have been removed already.
void end_process(ProcessSlot slot) noexcept;

long wait_for_child(Call& call);

}  // namespace ringside::hunt
