#pragma once

#include <iostream>
#include <string>
#include <string_view>

#include "cli/exit_status.hpp"
#include "formats/load.hpp"
#include "log/text/fields.hpp"

namespace ringside::cli {

/// A file to read, or standard input for `-`.
struct Input {
  std::string path;
  bool from_folder = false;

  [[nodiscard]] bool is_standard_input() const { return path == "-"; }
  [[nodiscard]] std::string name() const { return is_standard_input() ? "<stdin>" : path; }

  [[nodiscard]] log::LogFile load(const support::Progress& progress = {}) const {
    return is_standard_input() ? formats::load(std::cin, progress) : formats::load(path, progress);
  }

  /// For an output that holds less than its input.
  void refuse_to_replace_with(const std::string& output) const {
    if (std::error_code ignored; std::filesystem::equivalent(path, output, ignored)) {
      throw log::InputError(0, "the output would replace this file; give -o another name");
    }
  }

  /// Does some work on this input, and reports its refusal.
  template <typename Work>
  [[nodiscard]] ExitStatus guard(Work work) const {
    try {
      work();
      return ExitStatus::fine;
    } catch (const log::InputError& error) {
      complain(error.line(), error.what());
    } catch (const std::bad_alloc&) {
      complain(0, "not enough memory to replay it");
    }
    return ExitStatus::bad_input;
  }

  /// Prints `FILE:LINE: message` on standard error.
  void complain(log::LineNumber line, std::string_view message) const {
    std::cerr << support::place(name(), line) + ": " + std::string(message) + '\n';
  }
};

}  // namespace ringside::cli
