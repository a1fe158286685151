#pragma once

#include "check/replay.hpp"

namespace ringside::check {

/// Adds the findings `deadlock`, `lock_order` and `lock_order_incomplete`, and their cycles. It needs the timelines.
void find_cycles(Replay& replay);

}  // namespace ringside::check
