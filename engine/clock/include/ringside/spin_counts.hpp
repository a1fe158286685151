#pragma once

#include <cstdint>

namespace ringside {

struct alignas(8) SpinCounts {
  std::uint32_t pauses_per_yield = 1;  ///< In one normalised yield, of about 37 ns.
  std::uint32_t yields_per_step = 7;   ///< In the longest back-off step, of about 272 ns.
  friend bool operator==(const SpinCounts&, const SpinCounts&) = default;
};

}  // namespace ringside
