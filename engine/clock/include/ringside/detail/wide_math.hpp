// The two 128-bit operations that tick conversion needs, with and without a compiler's 128-bit integer.
#pragma once

#include <cstdint>

namespace ringside::detail {

struct Wide {
  std::uint64_t high = 0;
  std::uint64_t low = 0;
};

struct Division {
  std::uint64_t quotient = 0;
  std::uint64_t remainder = 0;
};

struct PortableMath {
  static constexpr Wide multiply(std::uint64_t left, std::uint64_t right) noexcept {
    constexpr std::uint64_t kLowHalf = 0xFFFF'FFFF;
    const std::uint64_t low_low = (left & kLowHalf) * (right & kLowHalf);
    const std::uint64_t high_low = (left >> 32) * (right & kLowHalf) + (low_low >> 32);
    const std::uint64_t low_high = (left & kLowHalf) * (right >> 32) + (high_low & kLowHalf);
    return {(left >> 32) * (right >> 32) + (high_low >> 32) + (low_high >> 32), left * right};
  }

  /// Needs dividend.high < divisor < 2^63: the quotient then fits, and so does the doubled remainder.
  static constexpr Division divide(Wide dividend, std::uint64_t divisor) noexcept {
    Division result{0, dividend.high};
    for (int bit = 63; bit >= 0; --bit) {
      result.remainder = (result.remainder << 1) | ((dividend.low >> bit) & 1);
      if (result.remainder >= divisor) {
        result.remainder -= divisor;
        result.quotient |= std::uint64_t{1} << bit;
      }
    }
    return result;
  }
};

#ifdef __SIZEOF_INT128__
struct NativeMath {
  __extension__ using Unsigned128 = unsigned __int128;

  static constexpr Wide multiply(std::uint64_t left, std::uint64_t right) noexcept {
    const Unsigned128 product = static_cast<Unsigned128>(left) * right;
    return {static_cast<std::uint64_t>(product >> 64), static_cast<std::uint64_t>(product)};
  }

  static constexpr Division divide(Wide dividend, std::uint64_t divisor) noexcept {
    const Unsigned128 whole = (static_cast<Unsigned128>(dividend.high) << 64) | dividend.low;
    return {static_cast<std::uint64_t>(whole / divisor), static_cast<std::uint64_t>(whole % divisor)};
  }
};
#else
using NativeMath = PortableMath;
#endif

}  // namespace ringside::detail
