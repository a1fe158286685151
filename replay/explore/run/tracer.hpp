// Keeps the call stack of every access. It is far too slow for a search, so a failure is run once more with it on.
#pragma once

#include <cstdint>
#include <vector>

#include "explore/model/operation.hpp"
#include "explore/run/call_sites.hpp"
#include "explore/run/memory/heap.hpp"
#include "explore/run/threads/thread_table.hpp"

namespace ringside::explorer {

struct TracePoint {
  CallSite frames;
  Address address = 0;
  /// For an address on a stack, where that stack's thread stood; for one on the heap, the allocation.
  TraceId origin = 0;
  Address heap_offset = 0;
  /// What AcceptedRaces must know of an access.
  Address plain_site = 0;  ///< The call of its hook, if it is a plain access that could be made an event.
  std::size_t size = 0;
  bool is_annotated = false;
};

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
  [[nodiscard]] TracePoint& point(TraceId trace) { return points_[trace]; }
  [[nodiscard]] const TracePoint& point(TraceId trace) const { return points_[trace]; }

 private:
  bool is_on_ = false;
  std::vector<TracePoint> points_ = std::vector<TracePoint>(1);
};

}  // namespace ringside::explorer
