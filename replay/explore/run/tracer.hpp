// Keeps the call stack of every access. It is far too slow for a search, so a failure is run once more with it on.
#pragma once

#include <cstdint>
#include <vector>

#include "explore/model/operation.hpp"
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

}  // namespace ringside::explorer
