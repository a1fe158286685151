#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hunt/protocol/schedule.hpp"

namespace ringside::hunt {

/// A program and its arguments.
using CommandLine = std::vector<std::string>;

/// Part `index` of `count`, from 1.
struct Shard {
  std::uint32_t index = 1;
  std::uint32_t count = 1;
};

struct HuntOptions {
  CommandLine command;
  std::optional<std::uint64_t> runs;
  std::optional<double> seconds;
  std::uint64_t seed = 1;
  std::optional<std::uint32_t> start;  ///< The simulated calendar's start, in seconds since 1970.
  std::uint32_t jobs = 1;
  Shard shard;
  bool allows_races = false;
  bool has_stale_reads = true;
  bool has_spurious_faults = true;
  bool steps_at_instructions = true;
  FaultKinds faults = 0;  ///< The kinds to inject in addition to kSpuriousFaults.
  double max_delay_ms = 100;
  std::uint64_t max_steps = 100'000'000;
  double max_silence_seconds = 5;
  bool json = false;
  std::string output;  ///< A file, or with `is_for_each_test` a folder.
  bool is_for_each_test = false;
  std::string junit;
  std::string from;
};

struct RerunOptions {
  std::string path;
  CommandLine command;
  bool uses_gdb = false;
  std::vector<std::string> breakpoints;
};

}  // namespace ringside::hunt
