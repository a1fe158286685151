// Call stacks for warnings. A warning needs a source line, but has no traced run to get it from, as a failure has.
#pragma once

#include <vector>

#include "explore/run/threads/thread.hpp"
#include "symbols/frame.hpp"

namespace ringside::explorer {

using symbols::Frame;
/// A call stack, innermost first.
using CallSite = std::vector<Frame>;

CallSite capture_frames();

/// The stack of the calling fiber. It is captured once for each place and chain of calls, and kept for good.
const CallSite& call_site(const Thread& thread, Address caller);

}  // namespace ringside::explorer
