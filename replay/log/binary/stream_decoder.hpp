#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "log/binary/byte_cursor.hpp"
#include "log/binary/chunks.hpp"

namespace ringside::log {

/// Decodes the next event of a chunk. On entry `event` holds the previous one, since the fields are delta-encoded.
[[gnu::always_inline]] inline void read_event(ByteCursor& bytes, detail::StoredEvent& event) {
  using detail::EventBits;
  const std::uint8_t bits = bytes.fixed<std::uint8_t>();
  const std::uint64_t step = bytes.varint();
  event.kind = static_cast<EventKind>(bits & EventBits::kKind);
  event.ticks = static_cast<Ticks>(static_cast<std::uint64_t>(event.ticks) + (step >> 1 ^ (0 - (step & 1))));
  if ((bits & EventBits::kNewThread) != 0) event.thread = static_cast<std::uint32_t>(bytes.varint());
  if ((bits & EventBits::kNewSubject) != 0) event.subject = static_cast<std::uint32_t>(bytes.varint());
  event.detail = (bits & EventBits::kHasDetail) != 0 ? static_cast<std::uint32_t>(bytes.varint()) : 0;
}

/// One stream's events, with a loss wherever a chunk is missing. Its digests are read in place of their chunks.
class StreamDecoder {
 public:
  using StoredEvent = detail::StoredEvent;

  static constexpr std::size_t kLongestEvent = 1 + 4 * 10;

  StreamDecoder(const Spool& file, const BinaryChunks::Stream& stream)
      : file_(&file), stream_(&stream), chunk_(stream.chunks.begin()) {}

  /// False at the end. A loss has the time of the event before it.
  bool advance() {
    while (bytes_.empty() && unread_.bytes == 0) {
      const bool is_last = chunk_ == stream_->chunks.end();
      const std::uint64_t place = is_last ? stream_->count.value_or(~std::uint64_t{0}) : chunk_->first;
      if (std::exchange(expected_place_, place) != place) return lose(0);
      if (is_last) return false;
      stored_ = {};
      if (const auto digest = stream_->digests.find(place); digest != stream_->digests.end()) {
        bytes_ = ByteCursor(digest->second.events);
        expected_place_ += digest->second.chunks;
        std::advance(chunk_, digest->second.chunks);
      } else {
        unread_ = chunk_++->second;
        ++expected_place_;
      }
    }
    if (bytes_.rest().size() < kLongestEvent && unread_.bytes != 0) refill();
    read_event(bytes_, stored_);
    if (stored_.kind == EventKind::loss) return lose(stored_.subject);
    event = stored_;
    return true;
  }

  StoredEvent event{.ticks = Ticks{INT64_MIN}};

 private:
  // Chunks are read piecewise, since a recording may have thousands of streams.
  static constexpr std::uint64_t kBufferBytes = 4096;

  void refill() {
    unread_ = {unread_.offset - bytes_.rest().size(), unread_.bytes + bytes_.rest().size()};
    buffer_.resize(std::min(kBufferBytes, unread_.bytes));
    file_->read(unread_.offset, buffer_);
    unread_ = {unread_.offset + buffer_.size(), unread_.bytes - buffer_.size()};
    bytes_ = ByteCursor({buffer_.data(), buffer_.size()});
  }

  bool lose(std::uint32_t count) {
    event = {.ticks = event.ticks, .kind = EventKind::loss, .subject = count};
    return true;
  }

  const Spool* file_;
  const BinaryChunks::Stream* stream_;
  std::map<std::uint64_t, BinaryChunks::Extent>::const_iterator chunk_;
  std::uint64_t expected_place_ = 0;
  BinaryChunks::Extent unread_;  ///< What remains of the current chunk.
  std::vector<char> buffer_;
  ByteCursor bytes_;
  StoredEvent stored_;
};

}  // namespace ringside::log
