#include <ringside/detail/pause_history.hpp>

#include <algorithm>
#include <cmath>

namespace ringside::detail {
namespace {

constexpr double kYieldNs = 37;
constexpr double kBackOffStepNs = 272;
constexpr double kFastestPauseNs = 0.1;
constexpr double kSlowestPauseNs = kBackOffStepNs / 1.5 + 1;

std::uint32_t nearest_count(double ratio) noexcept {
  return static_cast<std::uint32_t>(std::max(1.0, std::floor(ratio + 0.5)));
}

}  // namespace

void PauseHistory::record(double ns_per_pause) noexcept {
  if (size_ == measurements_.size()) {
    std::shift_left(measurements_.begin(), measurements_.end(), 1);
    --size_;
  }
  measurements_[size_++] = std::fmax(kFastestPauseNs, std::fmin(ns_per_pause, kSlowestPauseNs));
}

SpinCounts PauseHistory::counts() const noexcept {
  if (size_ == 0) return {};
  const double cost = std::ranges::min(measurements());
  const std::uint32_t yields = nearest_count(kYieldNs / cost);
  return {yields, nearest_count(kBackOffStepNs / (yields * cost))};
}

}  // namespace ringside::detail
