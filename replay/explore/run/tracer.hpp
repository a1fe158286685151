// Keeps the call stack of every access. It is far too slow for a search, so a failure is run once more with it on.
#pragma once

#include <cstdint>
#include <vector>

#include "explore/model/operation.hpp"
#include "explore/run/heap.hpp"
#include "explore/run/thread_table.hpp"
#include "symbols/frame.hpp"

namespace ringside::explorer {

using symbols::Frame;

struct TracePoint {
  std::vector<Frame> frames;  ///< Innermost first.
  Address address = 0;
  /// For an address on a stack, where that stack's thread stood; for one on the heap, the allocation.
  TraceId origin = 0;
  Address heap_offset = 0;
};

std::vector<Frame> capture_frames();

class Tracer {
 public:
  void begin_execution(bool is_on) {
    is_on_ = is_on;
    points_.resize(1);
  }
  /// Keeps the caller's stack as where the thread now stands, and notes whose memory the address is.
  TraceId record(Thread& thread, Address address, Heap& heap, const ThreadTable& threads);

  [[nodiscard]] bool is_on() const { return is_on_; }
  /// Number 0 is empty, and stands for an access that was not traced.
  [[nodiscard]] const TracePoint& point(TraceId trace) const { return points_[trace]; }

 private:
  bool is_on_ = false;
  std::vector<TracePoint> points_ = std::vector<TracePoint>(1);
};

}  // namespace ringside::explorer
