#pragma once

#include <string>
#include <vector>

#include "analysis/selection.hpp"
#include "log/log_file.hpp"

namespace ringside::cli {

/// What --lock, --thread, --from and --to ask for.
struct Filter {
  std::vector<std::string> locks;
  std::vector<std::string> threads;
  std::string from;  ///< Such as "1.5s", from the log's first event.
  std::string to;

  /// As it was typed, with a space before each option.
  [[nodiscard]] std::string options() const;
  /// Cuts the file to the range of time, and gives the chosen locks and threads.
  /// Throws InputError, or std::invalid_argument at a bad time.
  [[nodiscard]] analysis::Selection apply_to(log::LogFile& file) const;
};

}  // namespace ringside::cli
