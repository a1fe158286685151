#pragma once

#include <cstdint>
#include <limits>

#include <ringside/clock.hpp>

namespace ringside::detail {

/// One moment, on some counter and on the monotonic clock.
struct PairedReading {
  std::int64_t counter = 0;
  std::int64_t monotonic = 0;
};

/// Reads the monotonic clock between two counter readings, several times. The try with the shortest gap is kept, since
/// no interrupt delayed it.
template <typename ReadCounter>
PairedReading pair_with_monotonic(ReadCounter read) noexcept {
  PairedReading best;
  std::int64_t tightest = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < 8; ++attempt) {
    const std::int64_t before = raw(read());
    const std::int64_t monotonic = raw(MonotonicClock().now());
    const std::int64_t width = raw(read()) - before;
    if (width >= tightest) continue;
    tightest = width;
    best = {before + width / 2, monotonic};
  }
  return best;
}

}  // namespace ringside::detail
