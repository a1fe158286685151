// Writers and a visitor on the shipped ring. The benchmark times this very body.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <thread>

#include <ringside/explore.hpp>
#include <ringside/ring.hpp>

namespace ringside::scenarios {

/// Every field differs from one position to the next, and from an empty slot's.
inline Sample sample_at(std::uint64_t position) {
  const std::int64_t mark = static_cast<std::int64_t>(position) + 1;
  return {
      {&"abcdefghijklmnop"[position], position + 1}, Ticks{mark}, Ticks{mark * 10}, static_cast<ThreadId>(mark * 100)};
}

inline void require_whole(const Sample& sample, std::uint64_t position) {
  const Sample expected = sample_at(position);
  require(sample.name.data() == expected.name.data() && sample.name.size() == expected.name.size() &&
              sample.start == expected.start && sample.duration == expected.duration &&
              sample.thread == expected.thread,
          "a visited sample is whole");
}

/// With `kAbandons`, the last writer drops its claims unpublished.
template <std::uint64_t kCapacity, int kWriters, int kSamplesEach, bool kAbandons = false>
void ring_scenario() {
  constexpr std::uint64_t kClaims = std::uint64_t{kWriters} * kSamplesEach;
  Ring ring(kCapacity);
  std::array<bool, kClaims> published{};
  std::array<std::thread, kWriters + 1> threads;
  for (int writer = 0; writer < kWriters; ++writer) {
    threads[writer] = std::thread([&, abandons = kAbandons && writer == kWriters - 1] {
      for (int sample = 0; sample < kSamplesEach; ++sample) {
        Ring::Claim claim = ring.claim();
        const std::uint64_t position = claim.position();
        if (!abandons) published[position] = std::move(claim).publish(sample_at(position));
      }
    });
  }
  threads.back() = std::thread([&] { ring.visit(require_whole); });
  for (std::thread& thread : threads) thread.join();

  const RingCounters counters = ring.counters();
  require(counters.claims == kClaims &&
              counters.claims - counters.dropped == static_cast<std::uint64_t>(std::ranges::count(published, true)),
          "claims = published + dropped");
  const VisitCounters at_rest = ring.visit([&](const Sample& sample, std::uint64_t position) {
    require_whole(sample, position);
    require(published[position], "a resident sample was published");
    for (std::uint64_t later = position + kCapacity; later < kClaims; later += kCapacity)
      require(!published[later], "the newest position wins");
  });
  require(at_rest.yielded == counters.resident || (kAbandons && at_rest.yielded < counters.resident),
          "all that is resident is visited");
}

}  // namespace ringside::scenarios
