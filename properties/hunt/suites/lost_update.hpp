#pragma once

#include <cstdlib>
#include <mutex>
#include <thread>

/// Returns 2, or 1 when an update is lost. Setting FIXED in the environment removes the bug.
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
