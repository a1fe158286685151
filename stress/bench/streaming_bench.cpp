#include "bench/streaming_bench.hpp"

#include <cstdint>
#include <utility>

#include <benchmark/benchmark.h>
#include <ringside/profiler.hpp>

#include "bench/scoreboard.hpp"

namespace ringside::bench {
namespace {

// The time is the whole process's CPU time, so it includes the collector, the encoder and the writes to the file. It is
// divided among the scopes that reached the file, so dropping scopes does not make them look cheaper.
void stream_scopes(benchmark::State& state, const std::filesystem::path& file) {
  constexpr std::int64_t kScopes = 5'000'000;
  CaptureTotals totals;
  for ([[maybe_unused]] const auto round : state) {
    Capture capture(file);
    for (std::int64_t number = 0; number < kScopes; ++number) {
      RINGSIDE_SCOPE("draw");
    }
    totals = capture.stop();
  }
  std::filesystem::remove(file);
  const std::uint64_t events = totals.records + totals.dropped;
  if (std::cmp_less(events, 2 * kScopes) || totals.records == 0) return state.SkipWithError("records are missing");
  state.SetItemsProcessed(static_cast<std::int64_t>(totals.records / 2));
  state.counters[kDroppedPercent] = 100 * static_cast<double>(totals.dropped) / static_cast<double>(events);
}

}  // namespace

void register_streaming_benchmark(const std::filesystem::path& scratch) {
  benchmark::RegisterBenchmark("scope_streamed", stream_scopes, scratch / "scopes.ringside")
      ->MeasureProcessCPUTime()
      ->Iterations(1);
}

}  // namespace ringside::bench
