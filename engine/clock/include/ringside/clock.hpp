// Sources of raw ticks. They are stored as they are, and converted by whoever reads them.
#pragma once

#include <atomic>
#include <cstdint>

#include <ringside/types.hpp>

namespace ringside {

/// Any thread may read a clock at any time.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  [[nodiscard]] virtual Ticks now() noexcept = 0;
  /// A measured frequency gets more exact as the program runs, and may take 2 ms the first time.
  [[nodiscard]] virtual Frequency frequency() noexcept = 0;
};

/// The operating system's monotonic clock; on Windows, the performance counter.
class MonotonicClock final : public Clock {
 public:
  [[nodiscard]] Ticks now() noexcept override;
  [[nodiscard]] Frequency frequency() noexcept override;
};

/// The TSC where the kernel also trusts it, or the ARM counter, or else the monotonic clock. It is never destroyed.
Clock& machine_clock() noexcept;

/// For tests: it starts at 0, moves when told to, and lasts for two hours.
/// Each reading adds a millionth of a nanosecond, so that events at one instant keep their order across threads.
class ManualClock final : public Clock {
 public:
  void advance(Duration length) noexcept {
    ticks_.fetch_add(static_cast<std::int64_t>(length) * kTicksInANanosecond, std::memory_order_relaxed);
  }
  [[nodiscard]] Ticks now() noexcept override { return Ticks{ticks_.fetch_add(1, std::memory_order_relaxed)}; }
  [[nodiscard]] Frequency frequency() noexcept override { return Frequency{kTicksInANanosecond * 1'000'000'000}; }

 private:
  static constexpr std::int64_t kTicksInANanosecond = 1'000'000;
  std::atomic<std::int64_t> ticks_{0};
};

}  // namespace ringside
