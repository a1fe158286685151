// The explorer's schedule file, which docs/checking.md describes.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "log/input_error.hpp"

namespace ringside::log {

inline constexpr int kScheduleVersion = 3;

inline constexpr std::array<std::string_view, 4> kLoopNames{"bounded", "spins", "idle", "long"};

/// One operation of one thread. Steps are numbered from 1, and step 0 stands for a location's initial value.
struct ScheduleStep {
  std::uint32_t thread = 0;
  std::string operation;
  std::optional<std::uint32_t> reads;    ///< The step whose value it reads.
  std::optional<std::uint32_t> after;    ///< The step whose value it overwrites.
  std::optional<std::uint32_t> starts;   ///< The thread that it starts.
  std::optional<std::uint32_t> variant;  ///< Which way it goes, where it has several.
  std::string loop;                      ///< One of kLoopNames, when the thread then repeats itself.
  std::string comment;
  LineNumber line = 0;
};

/// A memory order that an audit weakened.
struct Weakening {
  std::string location;
  std::string operation;
  std::string from;
  std::string to;
  friend bool operator==(const Weakening&, const Weakening&) = default;
};

/// A non-atomic access that is part of an accepted race. The explorer treats it as a step.
struct RacySite {
  std::string function;  ///< Its symbol.
  std::uint32_t offset = 0;
  std::uint8_t piece_size = 0;
};

/// A call in the scenario of a linearizability check.
struct ScheduledCall {
  struct Argument {
    std::string text;
    std::string origin;  ///< What the argument's generator needs to recreate it.
  };

  std::string part;  ///< `before`, `after` or a thread's number.
  std::string operation;
  std::vector<Argument> arguments;
  LineNumber line = 0;
};

/// Call `earlier` returns before call `later` starts, and the two threads synchronise in between. Calls count from 1.
struct CallOrder {
  std::uint32_t earlier = 0;
  std::uint32_t later = 0;
  LineNumber line = 0;
};

/// An atomic that inline assembly also accesses in parts.
struct WideAtomic {
  std::uint64_t address = 0;
  std::uint8_t size = 0;
};

struct ScheduleFile {
  std::string check;
  std::string verdict;
  std::uint32_t spurious_failures = 0;
  std::optional<Weakening> weakening;
  std::vector<ScheduleStep> steps;
  std::string explanation;  ///< The comment below the header, as read.
  int version = kScheduleVersion;
  bool fresh_globals = false;
  bool reuse_addresses = false;
  std::vector<RacySite> racy_sites;
  std::uint32_t readers = 0;           ///< A bit for each thread that takes shared locks.
  std::set<std::size_t> reused_sizes;  ///< The block sizes for which address reuse is explored.
  bool timeouts_only_when_stuck = false;
  bool volatile_is_atomic = false;
  std::vector<WideAtomic> wide_atomics;
  std::vector<ScheduledCall> calls;
  std::vector<CallOrder> call_orders;
  bool is_built_once = false;  ///< The structure is made outside the body.
};

/// The first word of the schedule that a hunt saves, which hunt/saved_run.hpp reads.
inline constexpr std::string_view kHuntHeader = "ringside-hunt";

bool looks_like_schedule(std::string_view head);
bool looks_like_hunt_schedule(std::string_view head);
/// Throws InputError.
ScheduleFile read_schedule(const std::filesystem::path& path);
ScheduleFile read_schedule(std::istream& input);
void write_schedule(const ScheduleFile& schedule, std::string_view comment, std::ostream& output);

}  // namespace ringside::log
