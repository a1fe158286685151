#pragma once

#include <filesystem>
#include <iostream>
#include <new>
#include <optional>
#include <string>
#include <string_view>

#include "cli/exit_status.hpp"
#include "formats/load.hpp"
#include "support/wording.hpp"

namespace ringside::cli {

struct InputRefusal {
  log::LineNumber line = 0;
  std::string cause;
  bool is_unknown_format = false;
};

/// Does the work, and says why its input was refused, if it was. Other exceptions pass through.
template <typename Work>
std::optional<InputRefusal> refusal_of(Work work) {
  try {
    work();
    return std::nullopt;
  } catch (const log::InputError& error) {
    return InputRefusal{error.line(), error.what(), dynamic_cast<const log::UnknownFormat*>(&error) != nullptr};
  } catch (const std::bad_alloc&) {
    return InputRefusal{0, "not enough memory to replay it"};
  }
}

/// A file to read, or standard input for `-`.
struct Input {
  std::string path;
  bool from_folder = false;

  [[nodiscard]] bool is_standard_input() const { return path == "-"; }
  [[nodiscard]] std::string name() const { return is_standard_input() ? "<stdin>" : path; }

  [[nodiscard]] log::LogFile load(const support::Progress& progress = {},
                                  const std::optional<log::Range>& range = std::nullopt) const {
    return is_standard_input() ? formats::load(std::cin, progress, range) : formats::load(path, progress, range);
  }

  /// Throws if the output is this very file. An output holds less than its input, so the rest would be lost.
  void refuse_to_replace_with(const std::string& output) const {
    if (std::error_code ignored; std::filesystem::equivalent(path, output, ignored)) {
      throw log::InputError(0, "the output would replace this file; give -o another name");
    }
  }

  /// Does some work on this input, and reports its refusal.
  template <typename Work>
  [[nodiscard]] ExitStatus guard(Work work) const {
    const std::optional<InputRefusal> refusal = refusal_of(work);
    if (refusal) complain(refusal->line, refusal->cause);
    return refusal ? ExitStatus::bad_input : ExitStatus::fine;
  }

  /// Prints `FILE:LINE: message` on standard error.
  void complain(log::LineNumber line, std::string_view message) const {
    std::cerr << support::place(name(), line) + ": " + std::string(message) + '\n';
  }
};

}  // namespace ringside::cli
