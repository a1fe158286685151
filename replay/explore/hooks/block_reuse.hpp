// The events by which an allocation gets a freed block back. FreeLists describes them.
#pragma once

#include "explore/run/heap.hpp"
#include "explore/run/thread.hpp"

namespace ringside::explorer {

/// Call it when the thread has freed the block.
void offer_block(Thread& thread, Range block, Address caller);
/// The address of a freed block for this request, or 0 for a new one.
Address take_freed_block(Thread& thread, const Heap::Request& request, Address caller);

}  // namespace ringside::explorer
