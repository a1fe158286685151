// How one run of the search chooses threads, and what the search learns from the run.
//
// A *site* is a place in the code with its calling context, identified by a hash of the innermost frames of the call
// stack. All threads that run the same code reach the same sites. So a plan that names sites, and not threads, is as
// likely to set up a race among a hundred identical threads as among two.
#pragma once

#include <array>
#include <cstdint>

#include "hunt/protocol/schedule.hpp"

namespace ringside::hunt {

enum class SiteHash : std::uint32_t { none = 0 };  // NOLINT(performance-enum-size): a hash

/// Two threads used one object one after the other: a write and the access that saw it, or two acquisitions of a lock.
struct SitePair {
  SiteHash earlier{};
  SiteHash later{};
  friend auto operator<=>(const SitePair&, const SitePair&) = default;
};

/// Pauses threads at a site for as long as any other thread can run.
struct Hold {
  SiteHash site{};
  /// If set, threads pause at this site too, until each of the two sites has a thread that is about to use the same
  /// object. The thread at `after` then runs first, and the thread at `site` follows it.
  SiteHash after{};
  std::uint32_t arrival = 0;  ///< Pause only the Nth thread that reaches the site. 0 pauses every thread.
};

struct Plan {
  /// What gets a random priority. The runnable thread with the highest runs.
  enum class Style : std::uint8_t {
    events,   ///< Each step, as in partial order sampling.
    threads,  ///< Each thread, with an occasional drop to the lowest priority, as in PCT.
    sites,
  };

  /// Which held thread is released first. Among identical threads, the first or last created often behaves differently.
  enum class Release : std::uint8_t { by_priority, oldest_first, newest_first };

  /// Whether the run learns which instructions should be steps.
  enum class Survey : std::uint8_t { none, threads, with_handlers };
  static constexpr std::size_t kHolds = 3;

  std::uint64_t seed = 0;
  Style style{};
  Release release{};
  std::array<Hold, kHolds> holds{};
  // Each `_odds` is a probability of 1 in N. 0 means never.
  std::uint32_t drop_odds = 0;   ///< That a step drops its thread's priority, in the style `threads`.
  std::uint32_t hold_odds = 0;   ///< That a site is held, besides those above.
  std::uint32_t stale_odds = 0;  ///< That a load reads an older store.
  std::uint32_t delay_odds = 0;  ///< That a short sleep ends although other threads could run.
  std::uint32_t fault_odds = 0;  ///< That a call gets a fault, if the fault is among `fault_kinds`.
  FaultKinds fault_kinds = 0;
  std::uint32_t most_faults = 0;
  Survey survey{};
  std::uint64_t survey_start = 0;  ///< The number of steps after which the survey begins.
  /// End the run if a thread is found in a spin loop whose load is not yet a step, so that it can be repeated with one.
  bool may_stop_to_learn = false;
};

inline constexpr std::uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;

/// A bijection that spreads each bit over all others (the finaliser of SplitMix64).
constexpr std::uint64_t scramble(std::uint64_t bits) noexcept {
  bits = (bits ^ bits >> 30) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ bits >> 27) * 0x94D0'49BB'1331'11EB;
  return bits ^ bits >> 31;
}

constexpr std::uint64_t scramble(std::uint64_t first, std::uint64_t second) noexcept {
  return scramble(scramble(first + kGoldenRatio) + second);
}

/// A random number generator that gives the same numbers on every platform, unlike the standard's distributions.
struct Dice {
  std::uint64_t roll() noexcept { return scramble(state += kGoldenRatio); }
  std::uint32_t below(std::uint64_t bound) noexcept { return static_cast<std::uint32_t>(roll() % bound); }
  bool one_in(std::uint32_t odds) noexcept { return odds != 0 && below(odds) == 0; }

  std::uint64_t state = 0;
};

}  // namespace ringside::hunt
