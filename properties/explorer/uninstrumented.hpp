// Libraries that a check links, built without instrumentation.
#pragma once

#include <atomic>

// Their names begin as those of functions of the C library do.
extern "C" void round_robin();
extern "C" void execute_task();

namespace ringside::scenarios {

int& depth_of_this_thread();
void uninstrumented_body();
void uninstrumented_increment(std::atomic<int>& count);

/// The library has a copy of this too.
[[gnu::noinline]] inline void shared_inline_increment(int& count) { ++count; }

}  // namespace ringside::scenarios
