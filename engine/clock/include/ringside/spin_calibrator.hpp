// Measures what a pause costs on this processor, so that a spin wait takes the same time on all of them.
//
// A spinning thread only *requests* a pass, and another thread *runs* it. The first pass takes two measurements, the
// second six, and later passes one each, at most every 4 s. A pass is abandoned if the clock is frozen or runs
// backward, and the next request retries it. A clock slower than 1 MHz ends calibration permanently.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include <ringside/clock.hpp>
#include <ringside/detail/pause_history.hpp>

namespace ringside {

class SpinCalibrator {
 public:
  using Pause = std::function<void(std::uint32_t count)>;
  /// Called with each clamped measurement, on the thread that runs the pass.
  using Listener = std::function<void(double ns_per_pause)>;

  /// With the machine's clock and pause instruction.
  SpinCalibrator();
  SpinCalibrator(Clock& clock, Pause pause);

  [[nodiscard]] SpinCounts counts() const noexcept { return counts_.load(std::memory_order_relaxed); }
  /// The last eight measurements, oldest first.
  [[nodiscard]] std::vector<double> measurements() const;
  /// Pauses for this many normalised yields.
  void spin(std::uint32_t yields) const { pause_(yields * counts().pauses_per_yield); }

  /// Asks for a pass if one is due. It never blocks.
  void request() noexcept;
  /// Runs the pass that was asked for. False when there was none.
  bool run_pass(const Listener& listener = {});

 private:
  friend class SpinService;
  friend SpinCalibrator& spin_calibrator();
  enum class Stage : std::uint8_t { first, second, steady, ended };

  [[nodiscard]] bool is_due() noexcept;
  [[nodiscard]] std::optional<std::int64_t> measuring_ticks(std::int64_t ticks_a_second);
  [[nodiscard]] std::optional<double> measure(std::int64_t ticks, std::int64_t ticks_a_second);
  void record(double ns_per_pause, const Listener& listener);
  void wake() noexcept;

  Clock& clock_;
  Pause pause_;
  std::atomic<SpinCounts> counts_{SpinCounts{}};
  std::atomic<Stage> stage_{Stage::first};
  std::atomic<bool> requested_{false};
  std::atomic<std::uint32_t> wake_ups_{0};
  std::atomic<Ticks> last_pass_{};
  std::atomic<std::uint64_t> ticks_between_passes_{0};
  std::mutex pass_mutex_;
  mutable std::mutex history_mutex_;
  detail::PauseHistory history_;
};

/// The calibrator that Backoff and SpinLock use by default.
SpinCalibrator& spin_calibrator();

/// A thread that runs a calibrator's passes for as long as this lives, and sleeps between them.
class SpinService {
 public:
  explicit SpinService(SpinCalibrator::Listener listener = {}, SpinCalibrator& calibrator = spin_calibrator());
  SpinService(const SpinService&) = delete;
  SpinService& operator=(const SpinService&) = delete;
  ~SpinService();

 private:
  void serve(const SpinCalibrator::Listener& listener);

  SpinCalibrator& calibrator_;
  std::atomic<bool> stopping_{false};
  std::uint32_t process_;
  std::thread thread_;
};

}  // namespace ringside
