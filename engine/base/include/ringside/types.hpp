// The quantities and identities of the engine. Each is its own type, so mixing them up does not compile.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace ringside {

/// A raw clock reading, or a count of them.
enum class Ticks : std::int64_t {};
/// Ticks a second.
enum class Frequency : std::int64_t {};
/// An instant, in nanoseconds from any origin.
enum class Time : std::int64_t {};
/// A length of time in nanoseconds. Unsigned, so that the distance between any two instants fits.
enum class Duration : std::uint64_t {};

enum class ThreadId : std::uint32_t {};
enum class LockId : std::uint32_t {};
enum class SiteId : std::uint32_t {};
enum class ScopeId : std::uint32_t {};
enum class FiberId : std::uint32_t {};
enum class CpuId : std::uint16_t {};
/// The place of an event in a sequence, from 0.
enum class EventIndex : std::uint32_t {};

template <typename Enum>
  requires std::is_enum_v<Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) noexcept {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

/// Zero when `to` is not later than `from`.
constexpr Duration elapsed(Time from, Time to) noexcept {
  return Duration{to > from ? static_cast<std::uint64_t>(raw(to)) - static_cast<std::uint64_t>(raw(from)) : 0};
}

/// Saturates, so that a total over many threads never wraps round to a small one.
constexpr Duration operator+(Duration left, Duration right) noexcept {
  const std::uint64_t sum = raw(left) + raw(right);
  return Duration{sum < raw(left) ? std::numeric_limits<std::uint64_t>::max() : sum};
}

/// Stops at zero.
constexpr Duration operator-(Duration left, Duration right) noexcept {
  return Duration{left > right ? raw(left) - raw(right) : 0};
}

constexpr Duration& operator+=(Duration& total, Duration part) noexcept { return total = total + part; }

}  // namespace ringside
