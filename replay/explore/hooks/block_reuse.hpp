// How an allocation gets a freed block back: by the events that FreeLists describes, or in a rehearsal.
#pragma once

#include "explore/run/memory/heap.hpp"
#include "explore/run/threads/thread.hpp"

namespace ringside::explorer {

/// A new block or a freed one.
void* allocate_block(Thread& thread, Heap::Request request, Address caller);
/// Call it when the thread has freed the block, as it was before that.
void offer_block(Thread& thread, const Heap::Block& block, Address caller);
/// Says that the body never has the address of the block here, so that it cannot tell whether that is reused.
void hide_block(const void* pointer);

}  // namespace ringside::explorer
