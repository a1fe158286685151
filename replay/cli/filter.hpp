#pragma once

#include <string>
#include <vector>

#include "analysis/selection.hpp"
#include "cli/input.hpp"

namespace ringside::cli {

/// Parses a time such as "1.5s". Throws std::invalid_argument.
Duration duration_in(std::string_view text);

/// What --lock, --thread, --from and --to ask for.
struct Filter {
  std::vector<std::string> locks;
  std::vector<std::string> threads;
  std::string from;  ///< From the log's first event.
  std::string to;

  /// The filter as command-line options, with a space before each.
  [[nodiscard]] std::string options() const;
  /// Loads the input, cut to the range of time. Throws InputError, or std::invalid_argument for a bad time.
  [[nodiscard]] log::LogFile load(const Input& input, const support::Progress& progress) const;
  /// Throws InputError.
  [[nodiscard]] analysis::Selection selection_in(const log::Log& log) const { return {log, locks, threads}; }
};

}  // namespace ringside::cli
