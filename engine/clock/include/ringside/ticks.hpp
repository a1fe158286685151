// Tick conversion: floor((end - start) * unit / frequency), exact for every input.
// Microseconds saturate at 2^32 - 1 and nanoseconds at 2^63 - 1. `end <= start` or `frequency <= 0` gives 0.
#pragma once

#include <cstdint>

#include <ringside/detail/tick_scale.hpp>
#include <ringside/types.hpp>

namespace ringside {

constexpr std::uint32_t to_microseconds(Ticks start, Ticks end, Frequency frequency) noexcept {
  return static_cast<std::uint32_t>(detail::scale_by_division<detail::NativeMath>(detail::ticks_between(start, end),
                                                                                  frequency, detail::kMicroseconds));
}

constexpr Duration to_nanoseconds(Ticks start, Ticks end, Frequency frequency) noexcept {
  return Duration{detail::scale_by_division<detail::NativeMath>(detail::ticks_between(start, end), frequency,
                                                                detail::kNanoseconds)};
}

/// Gives the same results as the functions above for one frequency, without dividing.
class TickConverter {
 public:
  explicit constexpr TickConverter(Frequency frequency) noexcept
      : microseconds_(frequency, detail::kMicroseconds), nanoseconds_(frequency, detail::kNanoseconds) {}

  [[nodiscard]] constexpr std::uint32_t to_microseconds(Ticks start, Ticks end) const noexcept {
    return static_cast<std::uint32_t>(microseconds_(detail::ticks_between(start, end)));
  }

  [[nodiscard]] constexpr Duration to_nanoseconds(Ticks start, Ticks end) const noexcept {
    return Duration{nanoseconds_(detail::ticks_between(start, end))};
  }

 private:
  detail::TickScale<detail::NativeMath> microseconds_;
  detail::TickScale<detail::NativeMath> nanoseconds_;
};

}  // namespace ringside
