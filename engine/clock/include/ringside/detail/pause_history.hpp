// The arithmetic of spin calibration. One pause instruction costs ten times more on some processors than on others,
// so spin waits are counted in time, and these figures turn time back into pauses.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <ringside/spin_counts.hpp>

namespace ringside::detail {

/// The last eight measurements of a pause. Noise only adds time, so the smallest is taken as the true cost.
class PauseHistory {
 public:
  /// Clamps the measurement to what a processor can plausibly take; NaN counts as the slowest.
  void record(double ns_per_pause) noexcept;

  /// The clamped measurements, oldest first.
  [[nodiscard]] std::span<const double> measurements() const noexcept { return {measurements_.data(), size_}; }
  [[nodiscard]] SpinCounts counts() const noexcept;

 private:
  std::array<double, 8> measurements_{};
  std::size_t size_ = 0;
};

}  // namespace ringside::detail
