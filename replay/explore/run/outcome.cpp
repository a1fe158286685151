#include "explore/run/outcome.hpp"

#include <utility>

// Called at every failure, on the failing thread's stack where there is one: a place for a debugger to stop.
extern "C" [[gnu::noinline]] void ringside_failure() { asm volatile(""); }

namespace ringside::explorer {

void Outcome::fail(Failure failure) {
  if (failure_) return;
  ringside_failure();
  for (const Failure::Party& party : failure.parties) {
    std::int16_t& count = failure.rests_on.counts[party.thread];
    if (count == 0) count = static_cast<std::int16_t>(graph_.count_of(party.thread));
  }
  failure_ = std::move(failure);
  ending_ = Ending::failed;
}

}  // namespace ringside::explorer
