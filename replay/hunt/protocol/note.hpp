// What a thread was doing, kept for the report.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "hunt/protocol/plan.hpp"
#include "hunt/protocol/schedule.hpp"

namespace ringside::hunt {

/// A module and an offset in it. Unlike an address, it means the same in every process.
struct Place {
  std::uint64_t offset = 0;
  std::uint32_t module = 0;  ///< Index in Findings::modules, from 1. Zero for the heap and stacks.
  friend bool operator==(const Place&, const Place&) = default;
};

/// Processes are numbered in order of creation, from 0.
enum class ProcessNumber : std::uint32_t {};

struct Note {
  static constexpr std::uint32_t kMaxFrames = 32;
  enum class Kind : std::uint8_t {
    step,
    turn_end,
    stale_load,
    signal_sent,
    handler,         ///< A signal handler is about to run. `object` is the handler's address.
    fault,           ///< An injected fault. `values` are Fault::kind and Fault::way.
    failed_check,    ///< The first failed check that a test framework prints.
    divergence,      ///< The first step that differs from the schedule.
    earlier_access,  ///< An access to the memory that the race is on.
    stuck,           ///< One of the threads of a hang.
    culprit,         ///< Where the run crashed, raced, exited or was given up.
  };

  Kind kind{};
  Operation operation{};
  bool is_blocked = false;
  ThreadNumber thread{};
  ProcessNumber process{};
  SiteHash site{};
  std::uint32_t turn = 0;
  std::optional<ThreadNumber> awaited;  ///< The thread that holds the awaited lock, or that is being joined.
  Place object;
  /// For a stale load: the value read, and the latest value. For a signal or a crash: the signal's number.
  std::array<std::uint64_t, 2> values{};
  std::array<char, 16> thread_name{};
  std::optional<std::uint16_t> system_call;  ///< The number of the system call that the thread is in.
  std::uint32_t depth = 0;
  std::array<Place, kMaxFrames> frames;  ///< Innermost first.
};

/// A step that is never retried, so that a thread's Nth one is the same point of its work in any schedule.
struct Landmark {
  ThreadNumber thread{};
  std::uint32_t step = 0;
  std::uint32_t turn = 0;
  Operation operation{};
  std::optional<std::uint16_t> breakpoint;  ///< Index of the breakpoint. Every step at one is listed as a landmark.
};

constexpr bool is_landmark(Operation operation) noexcept {
  using enum Operation;
  return operation == spawn || operation == join || operation == fork || operation == send || operation == notify ||
         operation == sem_post || operation == barrier;
}

/// How GoogleTest, Catch2, doctest and Boost.Test print a check that has failed.
inline constexpr std::array<std::string_view, 5> kMarksOfAFailedCheck{": Failure\n", ": FAILED:\n",
                                                                      ": ERROR: ", ": FATAL ERROR: ", ": error: in \""};

}  // namespace ringside::hunt
