// floor(ticks * unit / frequency), saturating, by division and by multiplication alone.
//
// Without dividing: write unit / frequency as whole + f, and round f up to 128 binary places. Over fewer than 2^64
// ticks the rounding adds less than 2^-64. The true product is a multiple of 1 / frequency > 2^-63, so it lies at least
// that far below the next integer, and the floor is unchanged. With 64 places the error could reach 1.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include <ringside/detail/wide_math.hpp>
#include <ringside/types.hpp>

namespace ringside::detail {

struct TimeUnit {
  std::uint64_t per_second;
  std::uint64_t saturation;
};

inline constexpr TimeUnit kMicroseconds{1'000'000, std::numeric_limits<std::uint32_t>::max()};
inline constexpr TimeUnit kNanoseconds{1'000'000'000, std::numeric_limits<std::int64_t>::max()};

constexpr std::uint64_t ticks_between(Ticks start, Ticks end) noexcept {
  // A mask and not a branch, after which g++ would add two needless multiplications to TickScale.
  const std::uint64_t all_if_later = -static_cast<std::uint64_t>(end > start);
  return (static_cast<std::uint64_t>(raw(end)) - static_cast<std::uint64_t>(raw(start))) & all_if_later;
}

template <typename Math>
constexpr std::uint64_t scale_by_division(std::uint64_t ticks, Frequency frequency, TimeUnit unit) noexcept {
  if (raw(frequency) <= 0) return 0;
  const std::uint64_t divisor = static_cast<std::uint64_t>(raw(frequency));
  const Wide product = Math::multiply(ticks, unit.per_second);
  if (product.high >= divisor) return unit.saturation;
  return std::min(Math::divide(product, divisor).quotient, unit.saturation);
}

template <typename Math>
class TickScale {
 public:
  constexpr TickScale(Frequency frequency, TimeUnit unit) noexcept : saturation_(unit.saturation) {
    if (raw(frequency) <= 0) return;
    const std::uint64_t divisor = static_cast<std::uint64_t>(raw(frequency));
    whole_ = unit.per_second / divisor;
    const Division upper = Math::divide({unit.per_second % divisor, 0}, divisor);
    const Division lower = Math::divide({upper.remainder, 0}, divisor);
    // Rounding up cannot carry: the quotient is at most 2^64 * (1 - 1 / divisor), which is below 2^64 - 2.
    fraction_ = {upper.quotient, lower.quotient + (lower.remainder != 0 ? 1 : 0)};

    const Wide limit = Math::multiply(unit.saturation, divisor);
    if (limit.high < unit.per_second) most_unsaturated_ticks_ = Math::divide(limit, unit.per_second).quotient;
  }

  constexpr std::uint64_t operator()(std::uint64_t ticks) const noexcept {
    if (ticks > most_unsaturated_ticks_) [[unlikely]]
      return saturation_;
    const Wide upper = Math::multiply(ticks, fraction_.high);
    const std::uint64_t middle = upper.low + Math::multiply(ticks, fraction_.low).high;
    const std::uint64_t carry = middle < upper.low ? 1 : 0;
    return ticks * whole_ + upper.high + carry;
  }

 private:
  std::uint64_t whole_ = 0;
  Wide fraction_;
  std::uint64_t most_unsaturated_ticks_ = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t saturation_;
};

}  // namespace ringside::detail
