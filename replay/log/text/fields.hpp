// The words of a line in Ringside's text formats.
//
// Spaces and tabs separate fields, and a `#` at the start of one begins a comment. A field, or the value after its `=`,
// may be quoted. Inside quotes \" and \\ stand for themselves and \u{a} for a control character; any other backslash
// is kept, as in a Windows path.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <fmt/format.h>

#include "log/input_error.hpp"
#include "support/wording.hpp"

namespace ringside::log {

struct Option {
  std::string_view key;
  std::string_view value;
};

struct Field {
  std::string_view text;
  bool quoted = false;  ///< The field starts with a quote, so an `=` inside it is only text.

  [[nodiscard]] std::optional<Option> option() const noexcept;
};

using Fields = std::span<const Field>;

/// Splits lines in place. Its views last until the next split.
class FieldSplitter {
 public:
  /// Takes a line from LineReader, and relies on the padding after it. Throws InputError.
  Fields split(std::span<char> line, LineNumber number);
  Fields split_copy(std::string_view line, LineNumber number);
  /// The offset of the comment in the last line that was split, or that line's length if it has none.
  [[nodiscard]] std::size_t comment_offset() const noexcept { return comment_offset_; }

 private:
  std::vector<Field> fields_ = std::vector<Field>(8);
  std::string copy_;
  std::size_t comment_offset_ = 0;
};

/// Quotes and escapes the text where needed, so that it reads back unchanged as one field.
std::string as_field(std::string_view text);
std::string lower_case(std::string_view text);
/// For a line that cannot be parsed: a hint about any invisible character pasted from a terminal or web page.
std::string_view pasted_character_in(std::string_view line) noexcept;

/// A case-insensitive comparison. `keyword` must be in lower case.
inline bool is_keyword(std::string_view text, std::string_view keyword) noexcept {
  if (text.size() != keyword.size()) return false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    if (letter != keyword[index] && (letter < 'A' || letter > 'Z' || letter - 'A' + 'a' != keyword[index]))
      return false;
  }
  return true;
}

template <typename Enum>
std::optional<Enum> find_keyword(std::string_view text, std::span<const std::string_view> keywords) noexcept {
  for (std::size_t index = 0; index < keywords.size(); ++index) {
    if (is_keyword(text, keywords[index])) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

template <typename Number>
std::optional<Number> to_number(std::string_view text) noexcept {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number number{};
  const std::from_chars_result result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc{} && result.ptr == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Throws an InputError that says what `meaning`, such as "the time", has to be.
template <typename Integer>
Integer require_integer(std::string_view text, std::string_view meaning, LineNumber line) {
  if (const std::optional<Integer> number = to_number<Integer>(text)) return *number;
  throw InputError(
      line, fmt::format("{} must be a whole number from {} to {}, not {}", meaning, std::numeric_limits<Integer>::min(),
                        std::numeric_limits<Integer>::max(), support::excerpt(text)));
}

}  // namespace ringside::log
