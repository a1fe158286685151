#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "log/input_error.hpp"
#include "support/progress.hpp"

namespace ringside::log {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Throws InputError.
std::ifstream open_input(const std::filesystem::path& path);

/// Streams the lines of a file or pipe, without a byte-order mark or line endings. Throws InputError.
class LineReader {
 public:
  /// How many bytes after each line are safe to read. The first is always a line feed.
  static constexpr std::size_t kPadding = 8;

  explicit LineReader(std::istream& input, std::uint64_t total_bytes = 0, support::Progress progress = {});

  /// The start of the input, for detecting its format. Valid only before the first line is taken.
  [[nodiscard]] std::string_view head() const noexcept { return {buffer_.data() + start_, end_ - start_}; }

  /// For a format with no lines: returns up to `most` bytes, and is empty only at the end. Valid until the next call.
  [[nodiscard]] std::string_view next_bytes(std::size_t most);
  /// Reads exactly `count` bytes, unless the input ends first.
  /// Memory grows with the bytes read, so a huge `count` is safe.
  void read_into(std::string& bytes, std::uint64_t count);
  [[nodiscard]] std::uint64_t offset() const noexcept { return bytes_read_ - (end_ - start_); }

  /// The next line. It is valid until the next call, and the caller may overwrite it.
  std::optional<std::span<char>> next() {
    char* const first = buffer_.data() + start_;
    char* const line_feed = static_cast<char*>(std::memchr(first, '\n', end_ - start_));
    if (line_feed == nullptr) [[unlikely]] {
      return next_after_refill();
    }
    return take(first, line_feed);
  }

  /// Calls `read` on each remaining line.
  /// An InputError is rethrown with the line number and any invisible character named.
  template <typename Reader>
  void for_each(Reader read) {
    while (const std::optional<std::span<char>> text = next()) {
      try {
        read(*text);
      } catch (const InputError& error) {
        refuse({text->data(), text->size()}, error);
      }
    }
  }

  /// The number of the line last taken.
  [[nodiscard]] LineNumber line() const noexcept { return line_; }

 private:
  std::span<char> take(char* first, char* line_feed) noexcept {
    start_ = static_cast<std::size_t>(line_feed + 1 - buffer_.data());
    ++line_;
    if (line_feed != first && line_feed[-1] == '\r') *--line_feed = '\n';
    return {first, line_feed};
  }
  std::optional<std::span<char>> next_after_refill();
  bool refill();
  [[noreturn]] void refuse(std::string_view text, const InputError& error) const;

  std::istream& input_;
  std::uint64_t total_bytes_;
  support::Progress progress_;
  std::vector<char> buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::uint64_t bytes_read_ = 0;
  LineNumber line_ = 0;
};

}  // namespace ringside::log
