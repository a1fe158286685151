// The engine's hot paths, each beside what a user would write instead.
#include <array>
#include <random>
#include <vector>

#include <tbb/concurrent_queue.h>
#include <ringside/lock_timeline.hpp>
#include <ringside/ring.hpp>
#include <ringside/ticks.hpp>

#include "bench/scoreboard.hpp"

namespace ringside::bench {
namespace {

constexpr std::int64_t kBatch = 4096;

Sample sample_at(std::int64_t number) { return {"draw", Ticks{number}, Ticks{number + 1}, ThreadId{7}}; }

void ring_claim(benchmark::State& state) {
  static Ring ring(kBatch);
  std::int64_t shared_batches = 0;
  for ([[maybe_unused]] const auto round : state) {
    const std::uint64_t claims_before = ring.counters().claims;
    for (std::int64_t number = 0; number < kBatch; ++number) ring.claim().publish(sample_at(number));
    shared_batches += ring.counters().claims - claims_before > kBatch ? 1 : 0;
  }
  state.SetItemsProcessed(state.iterations() * kBatch);
  state.counters[kOverlap] = {static_cast<double>(shared_batches) / static_cast<double>(state.iterations()),
                              benchmark::Counter::kAvgThreads};
  if (ring.visit([](const Sample&, std::uint64_t) {}).yielded != kBatch) state.SkipWithError("samples are missing");
}
BENCHMARK(ring_claim)->UseRealTime()->Threads(1)->Threads(2)->Threads(8);

// The queue is emptied, off the clock, at the ring's capacity, so that it too works in warm memory.
void tbb_queue_push(benchmark::State& state) {
  tbb::concurrent_queue<Sample> queue;
  std::int64_t popped = 0;
  for ([[maybe_unused]] const auto round : state) {
    for (std::int64_t number = 0; number < kBatch; ++number) queue.push(sample_at(number));
    state.PauseTiming();
    for (Sample sample; queue.try_pop(sample); ++popped) benchmark::DoNotOptimize(sample);
    state.ResumeTiming();
  }
  if (popped != state.iterations() * kBatch) state.SkipWithError("samples are missing");
  state.SetItemsProcessed(state.iterations() * kBatch);
}
BENCHMARK(tbb_queue_push)->UseRealTime();

/// `make(frequency)` gives the conversion. The frequency is hidden from the compiler, as a calibrated one is.
template <typename Make>
void convert_ticks(benchmark::State& state, Make make) {
  std::mt19937_64 random(1);
  std::array<std::int64_t, kBatch> ends{};
  for (std::int64_t& end : ends) end = static_cast<std::int64_t>(random() >> (20 + random() % 36));
  std::int64_t frequency = 2'445'400'000;
  benchmark::DoNotOptimize(frequency);
  const auto convert = make(frequency);
  for ([[maybe_unused]] const auto round : state) {
    for (const std::int64_t end : ends) benchmark::DoNotOptimize(convert(end));
  }
  state.SetItemsProcessed(state.iterations() * kBatch);
}

void ticks_converter(benchmark::State& state) {
  convert_ticks(state, [](std::int64_t frequency) {
    return [converter = TickConverter(Frequency{frequency})](std::int64_t end) {
      return converter.to_nanoseconds(Ticks{0}, Ticks{end});
    };
  });
}
BENCHMARK(ticks_converter)->UseRealTime();

void ticks_two_divisions(benchmark::State& state) {
  convert_ticks(state, [](std::int64_t frequency) {
    return [frequency](std::int64_t end) {
      return end / frequency * 1'000'000'000 + end % frequency * 1'000'000'000 / frequency;
    };
  });
}
BENCHMARK(ticks_two_divisions)->UseRealTime();

struct LockEvent {
  Time time;
  ThreadId thread;
  LockId lock;
  SiteId site;
  LockVerb verb;
};

/// 64 threads queue for one lock, and each queues again as soon as it has had its turn.
template <typename History, typename Append>
void run_convoy(benchmark::State& state, Append append) {
  constexpr std::uint32_t kThreads = 64;
  constexpr std::uint32_t kTurns = 1'000'000;
  std::vector<LockEvent> events;
  const auto add = [&](std::uint32_t thread, LockVerb verb) {
    events.push_back({Time{std::ssize(events) * 20}, ThreadId{thread}, {}, {}, verb});
  };
  for (std::uint32_t thread = 0; thread < kThreads; ++thread) add(thread, LockVerb::wait);
  for (std::uint32_t turn = 0; turn < kTurns; ++turn) {
    for (const LockVerb verb : {LockVerb::obtain, LockVerb::release, LockVerb::wait}) add(turn % kThreads, verb);
  }
  for ([[maybe_unused]] const auto round : state) {
    History history;
    for (const LockEvent& event : events) append(history, event);
    benchmark::DoNotOptimize(history);
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(events));
}

void lock_event(benchmark::State& state) {
  run_convoy<LockTimeline>(
      state, [](LockTimeline& lock, const LockEvent& event) { lock.append(event.time, event.thread, event.verb); });
}
BENCHMARK(lock_event)->UseRealTime()->Iterations(2);

void vector_append(benchmark::State& state) {
  run_convoy<std::vector<LockEvent>>(
      state, [](std::vector<LockEvent>& history, const LockEvent& event) { history.push_back(event); });
}
BENCHMARK(vector_append)->UseRealTime()->Iterations(2);

}  // namespace
}  // namespace ringside::bench
