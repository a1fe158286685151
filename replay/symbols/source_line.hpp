// A line of source, and the rules for which lines are the user's own.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ringside::symbols {

struct SourceLine {
  std::string path;
  int line = 0;
  std::string function;
  std::string symbol{};  ///< The function's mangled name, where it has one.

  /// FILE:LINE, without folders.
  [[nodiscard]] std::string brief() const;
  /// The code on that line, trimmed and cut short. Empty when the file cannot be read.
  [[nodiscard]] std::string text() const;
};

/// The line of the user's code that an operation is charged to.
struct UserLine : SourceLine {
  /// The standard header, other than <atomic>, that performs the operation for this line.
  /// Empty when the line performs it directly.
  std::string library;
};

/// The path without its folders.
std::string file_name(const std::string& path);
/// A header that was installed with the system: the standard library's, or any other's.
bool is_system_header(std::string_view path);
/// A header of the C or C++ standard library, or of the compiler.
bool is_standard_header(std::string_view path);
bool is_explorer(std::string_view path);
/// One of the public headers that a program includes to use Ringside.
bool is_ringside_header(std::string_view path);

/// The first of the lines, innermost first, that is neither hidden nor in the explorer. The engine counts
/// as the user's code here, since it can be the subject of a check.
std::optional<UserLine> first_user_line(std::span<const SourceLine> lines,
                                        bool (*is_hidden)(std::string_view path) = is_system_header);

}  // namespace ringside::symbols
