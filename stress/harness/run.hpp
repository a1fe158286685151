// What the stress runs have in common.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <thread>

namespace ringside::stress {

struct Options {
  double seconds = 4;
  std::optional<int> threads;  ///< By default the rounds go from few to kMostThreads.
  int visitors = 3;
  std::optional<std::uint64_t> capacity;
  std::uint64_t seed = 1;
  bool is_hunted = false;  ///< It is one of many short runs.
};

inline constexpr int kMostThreads = 64;

enum class Verdict : std::uint8_t { passed, failed, no_contention };

using WallClock = std::chrono::steady_clock;

inline WallClock::time_point deadline_in(double seconds) {
  return WallClock::now() + std::chrono::duration_cast<WallClock::duration>(std::chrono::duration<double>(seconds));
}

/// A thread's seeded choices, and the stalls that widen the windows in which a race can land.
class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t round, int thread) : engine_(seed * 1'000'003 + round * 131 + thread) {}

  std::uint64_t below(std::uint64_t bound) { return engine_() % bound; }

  void maybe_stall(std::uint64_t yield_one_in) {
    const std::uint64_t roll = engine_();
    if (roll % yield_one_in == 0) std::this_thread::yield();
    if ((roll >> 32) % 16 != 0) return;
    for (volatile std::uint64_t spins = roll >> 56; spins != 0;) spins = spins - 1;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace ringside::stress
