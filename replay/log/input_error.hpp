#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "log/limits.hpp"
#include "support/wording.hpp"

namespace ringside::log {

using support::LineNumber;

/// Input that is refused. Whoever knows the file's name prints it as FILE:LINE: cause.
class InputError : public std::runtime_error {
 public:
  InputError(LineNumber line, const std::string& cause) : std::runtime_error(cause), line_(line) {}
  [[nodiscard]] LineNumber line() const noexcept { return line_; }

 private:
  LineNumber line_;
};

class PastLimit : public InputError {
 public:
  PastLimit(LineNumber line, std::uint64_t limit, std::string_view plural_noun)
      : InputError(line, fmt::format("more than the limit of {} {}; record a shorter run, or split the file",
                                     fmt::group_digits(limit), plural_noun)) {}
};

class LineTooLong : public InputError {
 public:
  using InputError::InputError;
};

/// Input in no known format. It is an error for a file named on the command line, and is skipped inside a folder.
class UnknownFormat : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace ringside::log
