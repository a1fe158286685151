// Runs a command with the recorder preloaded, and writes what it and its descendants do until it ends.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace ringside::record {

struct Options {
  std::vector<std::string> command;
  std::string output = "run.ringside";
  bool switches = true;
  bool drops = false;  ///< Drop events when a lane fills, instead of stalling the program.
  /// Both count from the command's start.
  std::optional<std::chrono::nanoseconds> from;
  std::optional<std::chrono::nanoseconds> to;
  std::optional<std::chrono::nanoseconds> last;  ///< How much of the end to keep.
};

/// Returns the command's exit status, or 2 if the command succeeded but the log could not be written. Reports on
/// standard error what was not recorded. Throws std::exception, before the command runs, if recording cannot start.
int record(const Options& options);

}  // namespace ringside::record
