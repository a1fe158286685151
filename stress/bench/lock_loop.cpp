// ringside-lock-loop HOLDS [atomic]: the program that the benchmarks hunt and record. Four threads each take one lock
// that many times, or add to one atomic.
#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

int main(int count, char** words) {
  constexpr int kThreads = 4;
  const int holds = count > 1 ? std::stoi(words[1]) : 1;
  std::mutex mutex;
  int total = 0;
  std::atomic<int> atomic_total = 0;
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int addition = 0; count > 2 && addition < holds; ++addition) ++atomic_total;
      for (int hold = 0; count <= 2 && hold < holds; ++hold) {
        const std::lock_guard lock(mutex);
        ++total;
      }
    });
  }
  threads.clear();
  return total + atomic_total == kThreads * holds ? 0 : 1;
}
