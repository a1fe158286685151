#pragma once

#include <atomic>
#include <cstdint>

#include "bench/scoreboard.hpp"

namespace ringside::bench {

/// Runs `batch()` once a round, and reports how often `activity()` showed that another thread had moved meanwhile.
template <typename Batch, typename Activity>
void run_batches(benchmark::State& state, std::int64_t items, Batch batch, Activity activity) {
  std::int64_t overlapped = 0;
  for ([[maybe_unused]] const auto round : state) {
    const std::uint64_t before = activity();
    batch();
    overlapped += activity() != before ? 1 : 0;
  }
  state.SetItemsProcessed(state.iterations() * items);
  state.counters[kOverlap] = {static_cast<double>(overlapped) / static_cast<double>(state.iterations()),
                              benchmark::Counter::kAvgThreads};
}

/// Runs `item(number)` in batches, beside the benchmark's other threads.
template <typename Item>
void run_items(benchmark::State& state, Item item) {
  constexpr std::int64_t kQuarter = 1024;
  static std::atomic<std::uint64_t> quarters{0};
  std::uint64_t own = 0;
  run_batches(
      state, 4 * kQuarter,
      [&] {
        for (int part = 0; part < 4; ++part, ++own, ++quarters) {
          for (std::int64_t number = 0; number < kQuarter; ++number) item(number);
        }
      },
      [&] { return quarters - own; });
}

}  // namespace ringside::bench
