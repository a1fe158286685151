// Everything that was chosen in one run. Steps are counted per thread, so that editing one thread's turns leaves the
// other threads' step numbers unchanged.
#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>

#include "hunt/protocol/operation.hpp"

namespace ringside::hunt {

/// Threads are numbered in order of creation across all processes, from 0.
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

/// One thread runs without a context switch until it reaches its own step number `until`.
struct Turn {
  ThreadNumber thread{};
  std::uint32_t until = 0;
  Operation operation{};  ///< The operation of step `until`.
  Ending ending{};
  /// The thread was asleep, and the clock jumps to its wake-up although other threads could run.
  bool delays_others = false;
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

/// An injected fault: something that a correct machine may do, but seldom does.
struct Fault {
  enum class Kind : std::uint8_t {
    spurious_wake_up,
    spurious_failure,  ///< Of a weak compare-exchange.
    no_thread,         ///< Creating a thread or a process fails.
    no_memory,
    interruption,
    short_transfer,
    clock_step,
  };
  static constexpr std::size_t kKinds = 7;

  ThreadNumber thread{};
  Kind kind{};
  std::uint32_t occasion = 0;  ///< The thread's Nth call that could have had a fault of this kind, from 1.
  std::uint32_t way = 0;       ///< The variant, from 1: how short a transfer is, or which of kClockSteps is taken.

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

/// An instruction that is a step, in a build without ThreadSanitizer.
struct Breakpoint {
  BuildId build{};
  std::uint32_t offset = 0;
  bool polls = false;  ///< A thread was found spinning on this instruction.

  friend auto operator<=>(const Breakpoint&, const Breakpoint&) = default;
};

/// An instruction that was seen to race, as an offset in its module. With races allowed, each is a step.
enum class RacingCode : std::uint32_t {};

/// The version of the schedule file. A later version makes more operations steps, so a run takes only the steps that
/// its schedule's version had.
enum class FormatVersion : std::uint8_t { first = 1, second = 2, latest = second };

/// Since 1970.
using CalendarTime = std::chrono::nanoseconds;
/// In 2096, which leaves a run time to finish before CalendarTime overflows.
inline constexpr CalendarTime kLatestStart = std::chrono::seconds(4'000'000'000);

/// What a run's steps depend on, besides its turns and choices.
struct Conditions {
  FormatVersion version = FormatVersion::latest;
  /// What the calendar shows when the run begins. Version 1 did not store it.
  CalendarTime start = std::chrono::seconds(1'800'000'000);
  std::uint64_t random_seed = 0;  ///< Seeds the program's own random numbers.
  std::uint64_t max_steps = 0;    ///< A run whose effort exceeds this counts as a hang.
  /// The clock may be fast-forwarded once threads have been busy for this much effort.
  std::uint64_t fast_forward_after = 0;
  SimulatedTime max_delay{};  ///< The total time for which runnable threads may be delayed.
  std::uint32_t cpus = 0;     ///< The number of CPUs that the program sees.
  bool allows_races = false;
  FaultKinds faults = 0;  ///< The kinds that may be injected.
  /// How many hits of a breakpoint are steps at first. runtime/linux/breakpoints.hpp says when it gets more.
  std::uint32_t steps_at_a_breakpoint = 1;
};

/// The wake-up latency. No real thread runs at the very instant at which it is woken.
constexpr SimulatedTime wake_up_time(const Conditions& conditions) noexcept {
  return SimulatedTime{conditions.version == FormatVersion::first ? 0 : 2000};
}

}  // namespace ringside::hunt
