#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace ringside::log {

/// A line of an input, from 1. Zero stands for the input as a whole.
using LineNumber = std::uint32_t;
/// In a format with no lines, the most events.
inline constexpr LineNumber kMaxLines = 2'000'000'000;

/// Input that is refused. Whoever knows the file's name prints it as FILE:LINE: cause.
class InputError : public std::runtime_error {
 public:
  InputError(LineNumber line, const std::string& cause) : std::runtime_error(cause), line_(line) {}
  [[nodiscard]] LineNumber line() const noexcept { return line_; }

 private:
  LineNumber line_;
};

class LineTooLong : public InputError {
 public:
  using InputError::InputError;
};

/// Input of no known format: refused when named outright, skipped in a folder.
class UnknownFormat : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace ringside::log
