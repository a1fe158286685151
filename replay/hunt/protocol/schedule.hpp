// All that was chosen in one run. Steps are counted for each thread, so that changing one thread's turns leaves the
// others' numbers as they are.
#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>

#include "hunt/protocol/operation.hpp"

namespace ringside::hunt {

/// In order of creation across all processes, from 0.
enum class ThreadNumber : std::uint32_t {};
/// Since the run began, on the simulated clock.
using SimulatedTime = std::chrono::nanoseconds;

/// Why a thread's turn ended.
enum class Ending : std::uint8_t {
  preempted,  ///< It could have gone on.
  yields,     ///< It yielded, or was spinning.
  blocks,
  ends,
  last,  ///< The run ended.
};

/// One thread runs until it has come to its step number `until`.
struct Turn {
  ThreadNumber thread{};
  std::uint32_t until = 0;
  Operation operation{};  ///< At that step.
  Ending ending{};
  bool delays_others = false;  ///< The thread was asleep, and the clock is put forward although others could run.
  friend bool operator==(const Turn&, const Turn&) = default;
};

/// A step that did not go the usual way: a load that read an older store, a notify that passed over older waiters, or
/// any other step that was delayed until a timer had fired.
struct Choice {
  ThreadNumber thread{};
  std::uint32_t step = 0;
  std::uint32_t skipped = 0;  ///< How many stores or waiters were passed over.
  friend auto operator<=>(const Choice&, const Choice&) = default;
};

/// What a correct machine may do, though it seldom does.
struct Fault {
  enum class Kind : std::uint8_t {
    spurious_wake_up,
    spurious_failure,  ///< Of a weak compare-exchange.
    no_thread,         ///< Or no process.
    no_memory,
    interruption,
    short_transfer,
    clock_step,
  };
  static constexpr std::size_t kKinds = 7;

  ThreadNumber thread{};
  Kind kind{};
  std::uint32_t occasion = 0;  ///< The thread's Nth call that could have had a fault of this kind, from 1.
  std::uint32_t way = 0;       ///< How short a transfer is, or which of kClockSteps is taken, from 1.

  friend auto operator<=>(const Fault&, const Fault&) = default;
};

/// A bit for each Fault::Kind.
using FaultKinds = std::uint8_t;

template <typename... Kinds>
constexpr FaultKinds fault_bits(Kinds... kinds) noexcept {
  return static_cast<FaultKinds>(((1U << raw(kinds)) | ...));
}

inline constexpr FaultKinds kSpuriousFaults = fault_bits(Fault::Kind::spurious_wake_up, Fault::Kind::spurious_failure);
inline constexpr std::array<std::chrono::seconds, 4> kClockSteps{
    std::chrono::seconds(-1), std::chrono::seconds(1), std::chrono::seconds(-3600), std::chrono::seconds(3600)};

/// Tells one build of a program or library from another: a hash of its build id, or else of its code.
enum class BuildId : std::uint64_t {};

/// An instruction of an ordinary build that is a step.
struct Breakpoint {
  BuildId build{};
  std::uint32_t offset = 0;
  bool polls = false;  ///< A thread was found waiting in a loop on it.

  friend auto operator<=>(const Breakpoint&, const Breakpoint&) = default;
};

/// An instruction that was seen to race, as an offset in its module. With races allowed, each is a step.
enum class RacingCode : std::uint32_t {};

/// Of the schedule file. A later one has more steps, so a run takes only those of its schedule's version.
enum class FormatVersion : std::uint8_t { first = 1, second = 2, latest = second };

/// Since 1970.
using CalendarTime = std::chrono::nanoseconds;
/// In 2096. It leaves a run room before the calendar overflows.
inline constexpr CalendarTime kLatestStart = std::chrono::seconds(4'000'000'000);

/// What a run's steps depend on, besides its turns and choices.
struct Conditions {
  FormatVersion version = FormatVersion::latest;
  /// What the calendar shows when the run begins. Version 1 did not store it.
  CalendarTime start = std::chrono::seconds(1'800'000'000);
  std::uint64_t random_seed = 0;         ///< Seeds the program's own random numbers.
  std::uint64_t max_steps = 0;           ///< A run that is longer hangs.
  std::uint64_t fast_forward_after = 0;  ///< After this many busy steps, the clock jumps to the next timer.
  SimulatedTime max_delay{};             ///< In all, for threads that could run.
  std::uint32_t cpus = 0;                ///< As the program is told.
  bool allows_races = false;
  FaultKinds faults = 0;                    ///< That may be injected.
  std::uint32_t steps_at_a_breakpoint = 1;  ///< At first. runtime/linux/breakpoints.hpp says when it gets more.
};

/// No real thread runs at the very instant at which it is woken.
constexpr SimulatedTime wake_up_time(const Conditions& conditions) noexcept {
  return SimulatedTime{conditions.version == FormatVersion::first ? 0 : 2000};
}

}  // namespace ringside::hunt
