#pragma once

#include <cstdlib>
#include <mutex>
#include <thread>

/// Sometimes 1, unless FIXED is set.
inline int count_to_two() {
  const char* const fix = std::getenv("FIXED");
  std::mutex mutex;
  int count = 0;
  const auto add = [&] {
    std::unique_lock lock(mutex);
    const int seen = count;
    if (fix == nullptr) lock.unlock(), lock.lock();
    count = seen + 1;
  };
  std::thread first(add);
  std::thread second(add);
  first.join();
  second.join();
  return count;
}
