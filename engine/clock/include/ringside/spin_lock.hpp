#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <thread>

#include <ringside/spin_calibrator.hpp>

namespace ringside {

/// Exponential back-off, up to the calibrated step of about 272 ns. After ten calls the thread being waited for is
/// probably not running, so wait() yields the CPU instead.
class Backoff {
 public:
  explicit Backoff(SpinCalibrator& calibrator = spin_calibrator()) noexcept : calibrator_(calibrator) {}

  void wait() {
    if (step_ == 0) calibrator_.request();
    if (step_ == kSpinningSteps) return std::this_thread::yield();
    calibrator_.spin(std::min(std::uint32_t{1} << step_++, calibrator_.counts().yields_per_step));
  }

 private:
  static constexpr std::uint32_t kSpinningSteps = 10;
  SpinCalibrator& calibrator_;
  std::uint32_t step_ = 0;
};

/// For holds of well under a microsecond. It is neither fair nor recursive.
class SpinLock {
 public:
  [[nodiscard]] bool try_lock() noexcept {
    // Acquire: pairs with unlock().
    return !locked_.load(std::memory_order_relaxed) && !locked_.exchange(true, std::memory_order_acquire);
  }

  void lock() {
    if (try_lock()) return;
    for (Backoff backoff; !try_lock();) backoff.wait();
  }

  // Release: pairs with try_lock().
  void unlock() noexcept { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_{false};
};

}  // namespace ringside
