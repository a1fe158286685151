#include "log/text/fields.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include <fmt/format.h>

#include "log/text/line_reader.hpp"

namespace ringside::log {
namespace {

constexpr std::size_t kMaxFields = 64;

bool is_blank(char character) noexcept { return character == ' ' || character == '\t'; }
bool is_control(char character) noexcept { return static_cast<unsigned char>(character) < ' ' || character == '\x7F'; }

// Reads the escape at the start of `rest` into `out`, and returns its length.
std::size_t read_escape(std::string_view rest, char& out) noexcept {
  if (rest.starts_with("\\\"") || rest.starts_with("\\\\")) {
    out = rest[1];
    return 2;
  }
  if (const std::size_t brace = rest.substr(0, 6).find('}'); rest.starts_with("\\u{") && brace != std::string::npos) {
    signed char code = 0;
    const std::from_chars_result result = std::from_chars(&rest[3], &rest[brace], code, 16);
    if (result.ec == std::errc{} && result.ptr == &rest[brace] && code >= 0) {
      out = static_cast<char>(code);
      return brace + 1;
    }
  }
  out = '\\';
  return 1;
}

// Unescapes a quoted string in place, starting at its opening quote. Moves `cursor` past the closing quote, and returns
// the end of the unescaped text.
[[gnu::noinline]] char* unquote(char*& cursor, const char* end, LineNumber line) {
  char* out = cursor++;
  while (cursor != end && *cursor != '"') {
    if (*cursor == '\\') {
      cursor += read_escape({cursor, end}, *out++);
    } else {
      *out++ = *cursor++;
    }
  }
  if (cursor == end) throw InputError(line, "a quote is not closed");
  ++cursor;
  if (cursor != end && !is_blank(*cursor) && *cursor != '#') {
    throw InputError(line, R"(text follows a closing quote; write a quote inside a name as \")");
  }
  return out;
}

// Finds the first blank, quote, `!` or control character. It tests eight bytes at a time, because a byte loop's exit
// would be mispredicted at every word. The line feed after the line is the sentinel.
char* skip_ordinary(char* cursor) noexcept {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;
  for (;; cursor += sizeof(std::uint64_t)) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, cursor, sizeof bytes);
    const std::uint64_t low_bytes = (bytes - kEachByte * ('"' + 1)) & ~bytes & kEachByte * 0x80;
    if (low_bytes != 0) return cursor + std::countr_zero(low_bytes) / 8;
  }
}

[[noreturn]] void refuse_control(char character, LineNumber line) {
  if (character == '\r') throw InputError(line, "a carriage return inside the line; save with LF or CRLF line endings");
  throw InputError(line, fmt::format("the control character {:#04x} is not text", static_cast<int>(character)));
}

}  // namespace

std::optional<Option> Field::option() const noexcept {
  const std::size_t equals = text.find('=');
  if (quoted || equals == std::string_view::npos || equals == 0) return std::nullopt;
  return Option{text.substr(0, equals), text.substr(equals + 1)};
}

Fields FieldSplitter::split(std::span<char> line, LineNumber number) {
  char* cursor = line.data();
  const char* const end = cursor + line.size();
  std::size_t count = 0;
  while (true) {
    while (is_blank(*cursor)) ++cursor;
    if (cursor == end || *cursor == '#') break;
    char* const first = cursor;
    const bool quoted = *first == '"';
    const char* last = nullptr;
    while (last == nullptr) {
      cursor = skip_ordinary(cursor);
      if (is_blank(*cursor) || cursor == end) [[likely]] {
        last = cursor;
      } else if (*cursor == '"' && (cursor == first || cursor[-1] == '=')) {
        last = unquote(cursor, end, number);
      } else if (is_control(*cursor)) {
        refuse_control(*cursor, number);
      } else {
        ++cursor;
      }
    }
    if (count == fields_.size()) [[unlikely]] {
      if (count == kMaxFields) throw InputError(number, fmt::format("more than {} fields", kMaxFields));
      fields_.resize(kMaxFields);
    }
    fields_[count++] = {{first, last}, quoted};
    if (*cursor == ' ') ++cursor;
  }
  comment_offset_ = static_cast<std::size_t>(cursor - line.data());
  return {fields_.data(), count};
}

Fields FieldSplitter::split_copy(std::string_view line, LineNumber number) {
  copy_.assign(line).append(LineReader::kPadding, '\n');
  return split({copy_.data(), line.size()}, number);
}

std::string as_field(std::string_view text) {
  const bool plain =
      !text.empty() && text.find_first_of(" \"#=") == std::string_view::npos && std::ranges::none_of(text, is_control);
  if (plain) return std::string(text);
  std::string field = "\"";
  for (const char character : text) {
    if (is_control(character)) {
      field += fmt::format("\\u{{{:x}}}", static_cast<int>(character));
      continue;
    }
    if (character == '"' || character == '\\') field += '\\';
    field += character;
  }
  return field + '"';
}

std::string_view pasted_character_in(std::string_view line) noexcept {
  if (line.find("\x1B[") != std::string_view::npos)
    return "the line has a terminal's colour codes; save it without colour";
  if (line.find("\xC2\xA0") != std::string_view::npos)
    return "the line has a no-break space; replace it with a plain one";
  return {};
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lowered;
}

}  // namespace ringside::log
