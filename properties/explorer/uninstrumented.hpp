// A library that a check links, built without instrumentation.
#pragma once

#include <atomic>

namespace ringside::scenarios {

void uninstrumented_body();
void uninstrumented_increment(std::atomic<int>& count);

/// The library has a copy of this too.
[[gnu::noinline]] inline void shared_inline_increment(int& count) { ++count; }

}  // namespace ringside::scenarios
