// The samples that go into a ring, and the counters that a ring reports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <ringside/types.hpp>

namespace ringside {

inline constexpr std::uint64_t kLastRingPosition = (std::uint64_t{1} << 63) - 2;

struct Sample {
  /// Only the pointer and length are stored: the characters must outlive every visit. It may be null.
  std::string_view name;
  Ticks start{};
  Ticks duration{};
  ThreadId thread{};
  friend bool operator==(const Sample&, const Sample&) = default;
};

enum class Refusal : std::uint8_t {
  none,
  busy,       ///< Another writer owns the slot.
  lapped,     ///< The slot already holds this position or a later one.
  raced,      ///< Another writer changed the slot during the claim.
  exhausted,  ///< The position is past kLastRingPosition.
  inert,      ///< The ring has no slots.
};
inline constexpr std::size_t kRefusalCount = raw(Refusal::inert) + 1;

/// Exact while no claim is open.
struct RingCounters {
  std::uint64_t claims = 0;    ///< Positions reserved, refused ones too.
  std::uint64_t dropped = 0;   ///< Claims refused, and claims or reservations abandoned.
  std::uint64_t resident = 0;  ///< min(claims - dropped, capacity); an upper bound once something was abandoned.
  friend bool operator==(const RingCounters&, const RingCounters&) = default;
};

struct VisitCounters {
  std::uint64_t yielded = 0;
  std::uint64_t busy = 0;      ///< Slots skipped because a writer owned them.
  std::uint64_t rejected = 0;  ///< Copies thrown away because a writer arrived during them.
};

}  // namespace ringside
