#include "explore/run/tracer.hpp"

namespace ringside::explorer {

TraceId Tracer::record(Thread& thread, Address address, Heap& heap, const ThreadTable& threads) {
  thread.last_trace = static_cast<TraceId>(points_.size());
  TracePoint& point = points_.emplace_back(TracePoint{capture_frames(), address});
  if (const Heap::Block* const block = heap.block_near(address)) {
    point.origin = block->allocated_by.trace;
    point.heap_offset = address - block->range.begin;
  } else if (kBodySpace.contains(address) && threads.find(owner_of(address)) != nullptr) {
    point.origin = threads[owner_of(address)].last_trace;
  }
  return thread.last_trace;
}

}  // namespace ringside::explorer
