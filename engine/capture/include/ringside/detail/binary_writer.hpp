#pragma once

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ringside/detail/binary_format.hpp>

namespace ringside::detail {

/// May overwrite one byte past the encoded value. The choice between one and two bytes is branchless, since that branch
/// would be mispredicted.
inline char* put_varint(char* out, std::uint64_t value) noexcept {
  for (; value >= 0x4000; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  const std::uint64_t has_second = (value + 0x3F80) >> 14;
  out[0] = static_cast<char>(value | has_second << 7);
  out[1] = static_cast<char>(value >> 7);
  return out + 1 + has_second;
}

/// Writes the binary log, a chunk at a time. Failures are left in the stream's state.
class BinaryWriter {
 public:
  enum class Order : std::uint8_t {
    stamped,  ///< Raw ticks in several streams, which the reader merges and converts.
    ordered,  ///< Nanoseconds in one stream, to be read as written.
  };

  BinaryWriter(std::ostream& output, Order order);

  /// A later name for the same number replaces the earlier one.
  void name(NameKind kind, std::uint32_t number, std::string_view text, std::uint8_t traits = 0);
  void set_clock(Ticks origin, Frequency frequency);
  /// `number` is the stream's number. Streams are numbered consecutively from 0.
  void add(std::uint32_t number, const StoredEvent& event);
  /// A faster add() for consecutive events of `thread`. `next(event)` turns the previous event into the next one, or
  /// returns false to stop; a full chunk stops it too. `next` must not call this writer.
  template <typename Next>
  void add_while(std::uint32_t number, std::uint32_t thread, Next next) {
    if (number >= streams_.size() || streams_[number].size == 0 || streams_[number].previous.thread != thread) return;
    Stream& stream = streams_[number];
    char* out = stream.bytes.data() + stream.size;
    const char* const full = stream.bytes.data() + kChunkBytes;
    StoredEvent previous = stream.previous;
    for (StoredEvent event = previous; out < full && next(event);) {
      event.thread = previous.thread;
      out = put_event(out, event, previous);
    }
    stream.previous = previous;
    stream.size = static_cast<std::size_t>(out - stream.bytes.data());
    if (stream.size >= kChunkBytes) write_events(stream);
  }
  void add_loss(std::uint32_t stream, std::uint64_t count);
  /// Whole lines of the text log.
  void add_text(std::string_view lines);

  [[nodiscard]] bool has_unwritten_events() const noexcept;
  void flush();
  /// Flushes, and records that `whole_streams` are complete up to `now`. A reader uses this if the file ends here.
  void checkpoint(Ticks now, std::span<const std::uint32_t> whole_streams);
  /// Writes one digest of the log's index. docs/binary-log.md lists the fields.
  void add_digest(std::span<const std::uint64_t> fields, std::string_view events);
  void finish();

  /// The events, encoded as in a chunk.
  static std::string encoded(std::span<const StoredEvent> events);
  /// Writes one chunk of stamped events, to replace the chunk at `place` in `stream`.
  static void write_stamped(std::ostream& output, std::uint64_t stream, std::uint64_t place,
                            std::span<const StoredEvent> events);

 private:
  static constexpr std::size_t kChunkBytes = 32 << 10;
  static constexpr std::size_t kLongestEvent = 1 + 10 + 3 * 5;

  struct Stream {
    std::vector<char> bytes;
    std::size_t size = 0;
    std::uint64_t chunks = 0;
    StoredEvent previous;
  };

  [[gnu::always_inline]] static char* put_event(char* out, StoredEvent event, StoredEvent& previous) noexcept {
    const std::uint64_t step = static_cast<std::uint64_t>(event.ticks) - static_cast<std::uint64_t>(previous.ticks);
    const bool new_thread = event.thread != previous.thread;
    const bool new_subject = event.subject != previous.subject;
    previous = event;
    *out++ =
        static_cast<char>(raw(event.kind) | (new_thread ? EventBits::kNewThread : 0) |
                          (new_subject ? EventBits::kNewSubject : 0) | (event.detail != 0 ? EventBits::kHasDetail : 0));
    out = put_varint(out, step << 1 ^ (0 - (step >> 63)));
    if (new_thread) out = put_varint(out, event.thread);
    if (new_subject) out = put_varint(out, event.subject);
    return event.detail != 0 ? put_varint(out, event.detail) : out;
  }

  void start_chunk(std::uint32_t number);
  void write_events(Stream& stream);
  void write_names();

  std::ostream& output_;
  Order order_;
  std::string names_;
  std::vector<Stream> streams_;
};

}  // namespace ringside::detail
