#include <ringside/detail/binary_writer.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <ostream>

namespace ringside::detail {
namespace {

void append_varint(std::string& bytes, std::uint64_t value) {
  std::array<char, 10> buffer{};
  bytes.append(buffer.data(), put_varint(buffer.data(), value));
}

void append_word(std::string& bytes, std::uint32_t value) {
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
}

std::string payload_of(ChunkType type) { return {static_cast<char>(type)}; }

// Flushed, so that a crash loses no whole chunk and a forked child has nothing to write again.
void write_chunk(std::ostream& output, std::string_view payload) {
  std::string header(kChunkMarker);
  append_word(header, static_cast<std::uint32_t>(payload.size()));
  append_word(header, checksum(payload));
  output << header << payload << std::flush;
}

}  // namespace

BinaryWriter::BinaryWriter(std::ostream& output, Order order) : output_(output), order_(order) {
  std::string header(kBinaryMagic);
  append_word(header, kBinaryVersion);
  output_ << header << std::flush;
}

void BinaryWriter::name(NameKind kind, std::uint32_t number, std::string_view text, std::uint8_t traits) {
  if (names_.empty()) names_ = payload_of(ChunkType::names);
  for (const std::uint64_t field : std::array<std::uint64_t, 4>{raw(kind), number, traits, text.size()}) {
    append_varint(names_, field);
  }
  names_ += text;
  if (names_.size() >= kChunkBytes) write_names();
}

void BinaryWriter::set_clock(Ticks origin, Frequency frequency) {
  std::string payload = payload_of(ChunkType::clock);
  append_varint(payload, static_cast<std::uint64_t>(origin));
  append_varint(payload, static_cast<std::uint64_t>(frequency));
  write_chunk(output_, payload);
}

void BinaryWriter::add(std::uint32_t number, const StoredEvent& event) {
  if (number >= streams_.size() || streams_[number].size == 0) start_chunk(number);
  Stream& stream = streams_[number];
  stream.size = static_cast<std::size_t>(put_event(stream.bytes.data() + stream.size, event, stream.previous) -
                                         stream.bytes.data());
  if (stream.size >= kChunkBytes) write_events(stream);
}

void BinaryWriter::add_loss(std::uint32_t stream, std::uint64_t count) {
  do {
    const std::uint64_t part = std::min<std::uint64_t>(count, std::numeric_limits<std::uint32_t>::max());
    add(stream, {.kind = EventKind::loss, .subject = static_cast<std::uint32_t>(part)});
    count -= part;
  } while (count != 0);
}

void BinaryWriter::add_text(std::string_view lines) {
  if (!lines.empty()) write_chunk(output_, payload_of(ChunkType::text).append(lines));
}

bool BinaryWriter::has_unwritten_events() const noexcept {
  return !names_.empty() || std::ranges::any_of(streams_, [](const Stream& stream) { return stream.size != 0; });
}

void BinaryWriter::flush() {
  write_names();
  for (Stream& stream : streams_) write_events(stream);
}

void BinaryWriter::checkpoint(Ticks now, std::span<const std::uint32_t> whole_streams) {
  flush();
  std::string payload = payload_of(ChunkType::checkpoint);
  append_varint(payload, static_cast<std::uint64_t>(now));
  for (const std::uint32_t stream : whole_streams) {
    append_varint(payload, stream);
    append_varint(payload, stream < streams_.size() ? streams_[stream].chunks : 0);
  }
  write_chunk(output_, payload);
}

void BinaryWriter::write_stamped(std::ostream& output, std::uint64_t stream, std::uint64_t place,
                                 std::span<const StoredEvent> events) {
  std::string payload = payload_of(ChunkType::stamped_events);
  append_varint(payload, stream);
  append_varint(payload, place);
  write_chunk(output, payload + encoded(events));
}

std::string BinaryWriter::encoded(std::span<const StoredEvent> events) {
  std::string all;
  StoredEvent previous;
  std::array<char, kLongestEvent + 1> bytes{};
  for (const StoredEvent& event : events) all.append(bytes.data(), put_event(bytes.data(), event, previous));
  return all;
}

void BinaryWriter::add_digest(std::span<const std::uint64_t> fields, std::string_view events) {
  std::string payload = payload_of(ChunkType::digest);
  for (const std::uint64_t field : fields) append_varint(payload, field);
  write_chunk(output_, payload.append(events));
}

void BinaryWriter::finish() {
  flush();
  std::string payload = payload_of(ChunkType::end);
  for (const Stream& stream : streams_) append_varint(payload, stream.chunks);
  write_chunk(output_, payload);
}

// Each chunk resets the delta encoding, so that it can be read when the chunk before it is damaged.
void BinaryWriter::start_chunk(std::uint32_t number) {
  if (number >= streams_.size()) streams_.resize(number + 1);
  Stream& stream = streams_[number];
  stream.bytes.resize(kChunkBytes + kLongestEvent);
  stream.previous = {};
  char* out = stream.bytes.data();
  *out++ = static_cast<char>(order_ == Order::stamped ? ChunkType::stamped_events : ChunkType::ordered_events);
  out = put_varint(put_varint(out, number), stream.chunks++);
  stream.size = static_cast<std::size_t>(out - stream.bytes.data());
}

void BinaryWriter::write_events(Stream& stream) {
  if (stream.size == 0) return;
  write_names();
  write_chunk(output_, {stream.bytes.data(), stream.size});
  stream.size = 0;
}

void BinaryWriter::write_names() {
  if (!names_.empty()) write_chunk(output_, names_);
  names_.clear();
}

}  // namespace ringside::detail
