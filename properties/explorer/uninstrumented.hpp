// Libraries that a check links, built without instrumentation.
#pragma once

#include <atomic>

// These names start like the C library's round() and exec*(), and must not be mistaken for them.
extern "C" void round_robin();
extern "C" void execute_task();

namespace ringside::scenarios {

int& depth_of_this_thread();
void uninstrumented_body();
void uninstrumented_increment(std::atomic<int>& count);

/// The library has a copy of this too.
[[gnu::noinline]] inline void shared_inline_increment(int& count) { ++count; }

}  // namespace ringside::scenarios
