#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <ringside/types.hpp>

namespace ringside::analysis {

/// How some lengths of time are distributed. Percentiles are by nearest rank.
struct Spread {
  std::uint64_t count = 0;
  Duration total{};
  Duration median{};
  Duration p99{};
  Duration longest{};
  /// Entry n counts the lengths of n binary digits: from 2^(n-1) ns to just under 2^n.
  std::vector<std::uint64_t> histogram;
};

/// Exact, and in linear time. It reorders the lengths.
Spread spread_of(std::span<Duration> lengths);

}  // namespace ringside::analysis
