// The profiler through its public macros, beside the clock readings that any profiler has to pay for.
#include <array>
#include <thread>
#include <vector>

// The header has moved since Debian 12.
#if __has_include(<concurrentqueue/moodycamel/concurrentqueue.h>)
#include <concurrentqueue/moodycamel/concurrentqueue.h>
#else
#include <concurrentqueue/concurrentqueue.h>
#endif
#include <ringside/profiler.hpp>

#include "bench/overlap.hpp"

namespace ringside::bench {
namespace {

using detail::LaneRecord;

constexpr std::int64_t kRoundTripBatch = 4095;

void read_clock_twice() {
  benchmark::DoNotOptimize(detail::read_counter());
  benchmark::DoNotOptimize(detail::read_counter());
}

void one_scope(std::int64_t /*number*/) { RINGSIDE_SCOPE("draw"); }

/// With a flight recorder running, which must afterwards account for every record.
template <typename Work>
void with_capture(benchmark::State& state, Work work) {
  static std::optional<Capture> capture;
  if (state.thread_index() == 0) capture.emplace();
  work();
  if (state.thread_index() != 0) return;
  const CaptureTotals totals = capture->snapshot("/dev/null");
  if (std::cmp_less(totals.records + totals.dropped, 2 * state.items_processed()) || totals.records == 0)
    state.SkipWithError("records are missing");
  capture.reset();
}

void clock_floor(benchmark::State& state) {
  run_items(state, [](std::int64_t) { read_clock_twice(); });
}
BENCHMARK(clock_floor)->UseRealTime()->Threads(1)->Threads(2);

void scope(benchmark::State& state) {
  with_capture(state, [&] { run_items(state, [](std::int64_t number) { one_scope(number); }); });
}
BENCHMARK(scope)->UseRealTime()->Threads(1)->Threads(2);

void scope_idle(benchmark::State& state) {
  run_items(state, [](std::int64_t number) { one_scope(number); });
}
BENCHMARK(scope_idle)->UseRealTime();

/// Reads the lane as fast as it can, which is harder on the writer than any capture's own thread.
void visit_until(const std::stop_token& stop, std::atomic<std::uint64_t>& visits) {
  const detail::CaptureHub::Visit visit(detail::capture_hub, 0);
  std::vector<LaneRecord> buffer(1024);
  while (!stop.stop_requested()) {
    detail::LaneReader reader(visit.buffers()->lane(0)->lane());
    for (const std::uint64_t end = reader.written(); reader.position() != end; ++visits) {
      benchmark::DoNotOptimize(reader.read(end, buffer));
    }
  }
}

void scope_visited(benchmark::State& state) {
  with_capture(state, [&] {
    one_scope(0);
    state.counters[kHasHelper] = 1;
    std::atomic<std::uint64_t> visits{0};
    const std::jthread visitor(visit_until, std::ref(visits));
    run_batches(
        state, 4096,
        [] {
          for (std::int64_t number = 0; number < 4096; ++number) one_scope(number);
        },
        [&] { return visits.load(); });
  });
}
BENCHMARK(scope_visited)->UseRealTime();

// glibc leaves out the locked instructions until a process has had a second thread.
void become_multithreaded() {
  std::thread([] {}).join();
}

void mutex_floor(benchmark::State& state) {
  become_multithreaded();
  std::mutex mutex;
  run_items(state, [&](std::int64_t) {
    const std::lock_guard hold(mutex);
    read_clock_twice();
  });
}
BENCHMARK(mutex_floor)->UseRealTime();

void mutex_wrapped(benchmark::State& state) {
  become_multithreaded();
  Lockable<std::mutex> mutex("jobs");
  with_capture(state, [&] { run_items(state, [&](std::int64_t) { const std::lock_guard hold(mutex); }); });
}
BENCHMARK(mutex_wrapped)->UseRealTime();

LaneRecord record_at(std::int64_t number) { return {Ticks{number}, static_cast<std::uint64_t>(number) + 1, 7}; }

void lane_record(benchmark::State& state) {
  constexpr std::size_t kCapacity = 4096;
  alignas(64) std::atomic<std::uint64_t> head{0};
  std::vector<detail::LaneSlot> slots(kCapacity);
  const detail::Lane lane{&head, slots.data(), kCapacity};
  detail::LaneWriter writer(lane);
  run_items(state, [&](std::int64_t number) { writer.push(record_at(number)); });
  std::vector<LaneRecord> buffer(kCapacity);
  const detail::LaneReader::Batch batch = detail::LaneReader(lane).read(head, buffer);
  if (batch.records.size() != kCapacity - 1 || batch.records.back().what != 1024)
    state.SkipWithError("records are missing");
}
BENCHMARK(lane_record)->UseRealTime()->Threads(1)->Threads(2);

/// Writes a batch and reads all of it back, both on the clock, so that neither contender gains by losing records.
/// `read(buffer)` returns how many records it copied.
template <typename Write, typename Read>
void run_round_trips(benchmark::State& state, Write write, Read read) {
  std::vector<LaneRecord> buffer(kRoundTripBatch);
  for ([[maybe_unused]] const auto round : state) {
    for (std::int64_t number = 0; number < kRoundTripBatch; ++number) write(record_at(number));
    if (read(buffer) != buffer.size() || buffer.back().what != kRoundTripBatch) {
      state.SkipWithError("records are missing");
      break;
    }
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * kRoundTripBatch);
}

void lane_round_trip(benchmark::State& state) {
  alignas(64) std::atomic<std::uint64_t> head{0};
  // A lane holds one record less than its capacity.
  std::vector<detail::LaneSlot> slots(kRoundTripBatch + 1);
  const detail::Lane lane{&head, slots.data(), slots.size()};
  detail::LaneWriter writer(lane);
  detail::LaneReader reader(lane);
  run_round_trips(
      state, [&](const LaneRecord& record) { writer.push(record); },
      [&](std::vector<LaneRecord>& buffer) { return reader.read(reader.written(), buffer).records.size(); });
}
BENCHMARK(lane_round_trip)->UseRealTime();

void moodycamel_round_trip(benchmark::State& state) {
  moodycamel::ConcurrentQueue<LaneRecord> queue(kRoundTripBatch + 1);
  const moodycamel::ProducerToken token(queue);
  run_round_trips(
      state, [&](const LaneRecord& record) { queue.enqueue(token, record); },
      [&](std::vector<LaneRecord>& buffer) {
        return queue.try_dequeue_bulk_from_producer(token, buffer.begin(), buffer.size());
      });
}
BENCHMARK(moodycamel_round_trip)->UseRealTime();

}  // namespace
}  // namespace ringside::bench
