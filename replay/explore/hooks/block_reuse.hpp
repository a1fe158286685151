// How an allocation gets a freed block back: by the events that FreeLists describes, or in a rehearsal.
#pragma once

#include "explore/run/memory/heap.hpp"
#include "explore/run/threads/thread.hpp"

namespace ringside::explorer {

/// A new block or a freed one.
void* allocate_block(Thread& thread, Heap::Request request, Address caller);
/// Call it after the thread has freed the block. `block` is a copy from before the free.
void offer_block(Thread& thread, const Heap::Block& block, Address caller);
/// Marks a block whose address the body never sees, so that its reuse need not be explored.
void hide_block(const void* pointer);

}  // namespace ringside::explorer
