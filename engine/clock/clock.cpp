#include <ringside/clock.hpp>

#include <chrono>
#include <cmath>

#include <ringside/detail/counter_choice.hpp>
#include <ringside/detail/immortal.hpp>
#include <ringside/detail/paired_reading.hpp>
#include <ringside/detail/processor.hpp>

#if defined(_WIN32)
#include <windows.h>
#endif

namespace ringside {
namespace {

/// The processor's counter. Its frequency is measured against the monotonic clock, from construction until now.
class CounterClock final : public Clock {
 public:
  Ticks now() noexcept override { return detail::read_counter(); }

  Frequency frequency() noexcept override {
    const std::int64_t monotonic_rate = raw(MonotonicClock().frequency());
    detail::PairedReading latest = read_both();
    while (latest.monotonic - first_.monotonic < monotonic_rate / 500) latest = read_both();
    const double seconds =
        static_cast<double>(latest.monotonic - first_.monotonic) / static_cast<double>(monotonic_rate);
    return Frequency{std::llround(static_cast<double>(latest.counter - first_.counter) / seconds)};
  }

 private:
  static detail::PairedReading read_both() noexcept {
    return detail::pair_with_monotonic(detail::read_counter_in_order);
  }

  detail::PairedReading first_ = read_both();
};

}  // namespace

#if defined(_WIN32)

Ticks MonotonicClock::now() noexcept {
  LARGE_INTEGER ticks;
  QueryPerformanceCounter(&ticks);
  return Ticks{ticks.QuadPart};
}

Frequency MonotonicClock::frequency() noexcept {
  LARGE_INTEGER rate;
  QueryPerformanceFrequency(&rate);
  return Frequency{rate.QuadPart};
}

#else

Ticks MonotonicClock::now() noexcept {
  return Ticks{std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count()};
}

Frequency MonotonicClock::frequency() noexcept { return Frequency{1'000'000'000}; }

#endif

Clock& machine_clock() noexcept {
  static Clock& chosen = detail::uses_counter() ? static_cast<Clock&>(detail::immortal<CounterClock>())
                                                : detail::immortal<MonotonicClock>();
  return chosen;
}

}  // namespace ringside
