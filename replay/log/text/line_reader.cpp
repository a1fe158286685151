#include "log/text/line_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "log/text/fields.hpp"

namespace ringside::log {
namespace {

constexpr std::size_t kFirstBufferBytes = std::size_t{128} << 10;

}  // namespace

std::ifstream open_input(const std::filesystem::path& path) {
  std::ifstream input(path, std::ios::binary);
  if (!input) throw InputError(0, "cannot open: " + std::generic_category().message(errno));
  return input;
}

LineReader::LineReader(std::istream& input, std::uint64_t total_bytes, support::Progress progress)
    : input_(input), total_bytes_(total_bytes), progress_(std::move(progress)), buffer_(kFirstBufferBytes) {
  refill();
  if (head().starts_with(kByteOrderMark)) start_ = kByteOrderMark.size();
  // A file with bare CR line endings would be read as one line, and silently lose all but its first statement.
  const bool is_text = head().find('\0') == std::string_view::npos;
  if (is_text && head().find('\n') == std::string_view::npos && std::ranges::count(head(), '\r') > 1) {
    throw InputError(1, "the lines end in a bare carriage return; save with LF or CRLF line endings");
  }
}

std::string_view LineReader::next_bytes(std::size_t most) {
  if (start_ == end_) refill();
  const std::string_view bytes = head().substr(0, most);
  start_ += bytes.size();
  return bytes;
}

void LineReader::read_into(std::string& bytes, std::uint64_t count) {
  bytes.clear();
  bytes.reserve(std::min(count, total_bytes_));
  while (bytes.size() < count) {
    const std::string_view more = next_bytes(count - bytes.size());
    if (more.empty()) return;
    bytes += more;
  }
}

std::optional<std::span<char>> LineReader::next_after_refill() {
  for (std::size_t searched = end_ - start_; refill(); searched = end_) {
    if (void* const line_feed = std::memchr(buffer_.data() + searched, '\n', end_ - searched)) {
      return take(buffer_.data(), static_cast<char*>(line_feed));
    }
  }
  if (end_ == 0) return std::nullopt;
  buffer_[end_++] = '\n';
  return take(buffer_.data(), &buffer_[end_ - 1]);
}

void LineReader::refuse(std::string_view text, const InputError& error) const {
  const std::string_view unseen = pasted_character_in(text);
  throw InputError(line_, unseen.empty() ? error.what() : fmt::format("{} ({})", unseen, error.what()));
}

// Moves the unfinished line to the front and reads on.
bool LineReader::refill() {
  std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
  end_ -= std::exchange(start_, 0);
  if (end_ > kMaxLineBytes) {
    throw LineTooLong(line_ + 1, fmt::format("the line is longer than the limit of {} MiB", kMaxLineBytes >> 20));
  }
  if (line_ > kMaxLines) throw PastLimit(line_, kMaxLines, "lines");
  if (end_ + kPadding == buffer_.size()) buffer_.resize(std::min(buffer_.size() * 2, kMaxLineBytes + 1 + kPadding));

  input_.read(buffer_.data() + end_, static_cast<std::streamsize>(buffer_.size() - kPadding - end_));
  if (input_.bad()) throw InputError(line_ + 1, "cannot read: " + std::generic_category().message(errno));
  const std::size_t count = static_cast<std::size_t>(input_.gcount());
  end_ += count;
  bytes_read_ += count;
  if (progress_) progress_("reading", bytes_read_, total_bytes_);
  return count != 0;
}

}  // namespace ringside::log
