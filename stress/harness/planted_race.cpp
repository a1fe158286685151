// Has a data race on purpose. ThreadSanitizer must report it, or the way we quiet TBB hides real races too.
#include <atomic>
#include <iostream>
#include <thread>

#include "harness/together.hpp"

int main() {
  int unguarded = 0;
  std::atomic<int> turn{0};
  // The threads take turns, since TSan can miss simultaneous writes. The turns are relaxed, so the writes still race.
  ringside::stress::run_together(2, [&](int index) {
    while (turn.load(std::memory_order_relaxed) != index) std::this_thread::yield();
    ++unguarded;
    turn.store(index + 1, std::memory_order_relaxed);
  });
  std::cout << unguarded << '\n';
}
