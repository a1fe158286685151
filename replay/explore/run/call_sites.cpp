#include "explore/run/call_sites.hpp"

#include <unwind.h>

#include <cstdint>
#include <unordered_map>

namespace ringside::explorer {

CallSite capture_frames() {
  CallSite frames;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* collected) {
        constexpr std::size_t kDeepest = 64;
        constexpr int kFramePointerRegister = 6;
        CallSite& outer = *static_cast<CallSite*>(collected);
        int is_exact = 0;
        const Address pc = _Unwind_GetIPInfo(context, &is_exact);
        outer.push_back(
            {is_exact != 0 ? pc : pc - 1, _Unwind_GetCFA(context), _Unwind_GetGR(context, kFramePointerRegister)});
        return outer.size() < kDeepest ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &frames);
  return frames;
}

const CallSite& call_site(const Thread& thread, Address caller) {
  // Recursion can make any number of call chains. Past this many, all new chains that reach a caller share one stack.
  constexpr std::size_t kMostChains = 20'000;
  static std::unordered_map<std::uint64_t, CallSite>& sites = *new std::unordered_map<std::uint64_t, CallSite>;
  const std::uint64_t chain = thread.calls.hash() ^ caller;
  if (const auto known = sites.find(chain); known != sites.end()) return known->second;
  CallSite& site = sites[sites.size() < kMostChains ? chain : caller];
  if (site.empty()) site = capture_frames();
  return site;
}

}  // namespace ringside::explorer
