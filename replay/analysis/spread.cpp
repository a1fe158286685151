#include "analysis/spread.hpp"

#include <algorithm>
#include <bit>

namespace ringside::analysis {

Spread spread_of(std::span<Duration> lengths) {
  Spread spread{.count = lengths.size()};
  if (lengths.empty()) return spread;
  spread.longest = std::ranges::max(lengths);
  spread.histogram.resize(std::bit_width(raw(spread.longest)) + 1);
  for (const Duration length : lengths) {
    spread.total += length;
    ++spread.histogram[std::bit_width(raw(length))];
  }
  const auto at_percent = [&](std::size_t percent) {
    return lengths.data() + (lengths.size() * percent + 99) / 100 - 1;
  };
  std::nth_element(lengths.data(), at_percent(50), lengths.data() + lengths.size());
  spread.median = *at_percent(50);
  std::nth_element(at_percent(50), at_percent(99), lengths.data() + lengths.size());
  spread.p99 = *at_percent(99);
  return spread;
}

}  // namespace ringside::analysis
