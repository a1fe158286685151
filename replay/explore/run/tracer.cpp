#include "explore/run/tracer.hpp"

#include <unwind.h>

namespace ringside::explorer {

std::vector<Frame> capture_frames() {
  std::vector<Frame> frames;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* collected) {
        constexpr std::size_t kDeepest = 64;
        constexpr int kFramePointerRegister = 6;
        std::vector<Frame>& outer = *static_cast<std::vector<Frame>*>(collected);
        int is_exact = 0;
        const Address pc = _Unwind_GetIPInfo(context, &is_exact);
        outer.push_back(
            {is_exact != 0 ? pc : pc - 1, _Unwind_GetCFA(context), _Unwind_GetGR(context, kFramePointerRegister)});
        return outer.size() < kDeepest ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &frames);
  return frames;
}

TraceId Tracer::record(Thread& thread, Address address, Heap& heap, const ThreadTable& threads) {
  thread.last_trace = static_cast<TraceId>(points_.size());
  TracePoint& point = points_.emplace_back(TracePoint{capture_frames(), address});
  if (const Heap::Block* const block = heap.block_at(address)) {
    point.origin = block->trace;
    point.heap_offset = address - block->range.begin;
  } else if (kBodySpace.contains(address) && threads.find(owner_of(address)) != nullptr) {
    point.origin = threads[owner_of(address)].last_trace;
  }
  return thread.last_trace;
}

}  // namespace ringside::explorer
