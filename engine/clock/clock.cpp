#include <ringside/clock.hpp>

#include <chrono>
#include <cmath>
#include <limits>

#include <ringside/detail/immortal.hpp>
#include <ringside/detail/processor.hpp>

#if defined(_WIN32)
#include <windows.h>
#elif defined(__x86_64__)
#include <cpuid.h>
#endif

namespace ringside {
namespace {

/// Measures the counter against the monotonic clock, over all the time since it was made.
class CounterClock final : public Clock {
 public:
  Ticks now() noexcept override { return detail::read_counter(); }

  Frequency frequency() noexcept override {
    const std::int64_t reference_rate = raw(reference_.frequency());
    Reading latest = read_both();
    while (latest.reference - first_.reference < reference_rate / 500) latest = read_both();
    const double seconds =
        static_cast<double>(latest.reference - first_.reference) / static_cast<double>(reference_rate);
    return Frequency{std::llround(static_cast<double>(latest.counter - first_.counter) / seconds)};
  }

 private:
  struct Reading {
    std::int64_t counter = 0;
    std::int64_t reference = 0;
  };

  // The tightest of several tries is the one that no interrupt came into.
  Reading read_both() noexcept {
    Reading best;
    std::int64_t tightest = std::numeric_limits<std::int64_t>::max();
    for (int attempt = 0; attempt < 8; ++attempt) {
      const std::int64_t before = raw(detail::read_counter_in_order());
      const std::int64_t reference = raw(reference_.now());
      const std::int64_t width = raw(detail::read_counter_in_order()) - before;
      if (width >= tightest) continue;
      tightest = width;
      best = {before + width / 2, reference};
    }
    return best;
  }

  MonotonicClock reference_;
  Reading first_ = read_both();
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

bool detail::has_invariant_counter() noexcept {
#if defined(_WIN32)
  return false;
#elif defined(__x86_64__)
  constexpr unsigned kPowerManagementLeaf = 0x8000'0007;
  constexpr unsigned kInvariantTsc = 1U << 8;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid(kPowerManagementLeaf, &unused, &unused, &unused, &features) != 0 &&
         (features & kInvariantTsc) != 0;
#elif defined(__aarch64__)
  return true;
#else
  return false;
#endif
}

Clock& machine_clock() noexcept {
  static Clock& chosen = detail::has_invariant_counter() ? static_cast<Clock&>(detail::immortal<CounterClock>())
                                                         : detail::immortal<MonotonicClock>();
  return chosen;
}

}  // namespace ringside
