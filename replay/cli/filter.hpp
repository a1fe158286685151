#pragma once

#include <string>
#include <vector>

#include "check/replay.hpp"

namespace ringside::cli {

/// What --lock, --thread, --from and --to ask for.
struct Filter {
  std::vector<std::string> locks;
  std::vector<std::string> threads;
  std::string from;  ///< Such as "1.5s", from the log's first event.
  std::string to;

  /// As it was typed, with a space before each option.
  [[nodiscard]] std::string options() const;
  /// Cuts the log to the range, and replays it. Throws InputError, or std::invalid_argument at a bad time.
  [[nodiscard]] check::Replay replay(log::Log& log, const support::Progress& progress) const;
};

}  // namespace ringside::cli
