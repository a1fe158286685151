#include "log/binary/chunks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "log/binary/byte_cursor.hpp"

namespace ringside::log {
namespace {

using detail::ChunkType;

void read_names(ByteCursor payload, BinaryChunks& chunks) {
  while (!payload.empty()) {
    const std::uint64_t kind = payload.varint();
    const std::uint32_t number = static_cast<std::uint32_t>(payload.varint());
    const std::uint8_t traits = static_cast<std::uint8_t>(payload.varint());
    const std::string_view text = payload.take(payload.varint());
    if (kind < detail::kNameKindCount) chunks.names.set(static_cast<detail::NameKind>(kind), number, {text, traits});
  }
}

ChunkType read_chunk(ByteCursor payload, std::uint64_t end_offset, BinaryChunks& chunks) {
  const ChunkType type = payload.fixed<ChunkType>();
  switch (type) {
    case ChunkType::names: read_names(payload, chunks); break;
    case ChunkType::clock:
      chunks.origin = static_cast<Ticks>(payload.varint());
      chunks.frequency = static_cast<Frequency>(payload.varint());
      break;
    case ChunkType::stamped_events:
    case ChunkType::ordered_events: {
      chunks.is_ordered = type == ChunkType::ordered_events;
      BinaryChunks::Stream& stream = chunks.streams[payload.varint()];
      const std::uint64_t place = payload.varint();
      stream.chunks[place] = {end_offset - payload.rest().size(), payload.rest().size()};
      break;
    }
    case ChunkType::text: chunks.text += payload.rest(); break;
    case ChunkType::end:
      for (std::uint64_t number = 0; !payload.empty(); ++number) {
        const std::uint64_t count = payload.varint();
        if (const auto found = chunks.streams.find(number); found != chunks.streams.end()) found->second.count = count;
      }
      break;
    case ChunkType::checkpoint: break;
    case ChunkType::digest: {
      const auto stream = chunks.streams.find(payload.varint());
      if (stream == chunks.streams.end()) break;
      BinaryChunks::Digest& digest = stream->second.digests[payload.varint()];
      digest = {payload.varint(), static_cast<Ticks>(payload.varint()), payload.varint(), std::string(payload.rest())};
      break;
    }
  }
  return type;
}

void read_checkpoint(ByteCursor payload, BinaryChunks& chunks) {
  chunks.lasts_until = static_cast<Ticks>(payload.varint());
  while (!payload.empty()) {
    const auto stream = chunks.streams.find(payload.varint());
    const std::uint64_t count = payload.varint();
    if (stream != chunks.streams.end()) stream->second.count = count;
  }
}

class ChunkFinder {
 public:
  explicit ChunkFinder(const Spool& file) : file_(file), wasted_allowance_(4 * file.size()) {}

  /// Returns fewer than `count` bytes at the end of the file. Valid until the next call.
  std::string_view bytes_at(std::uint64_t offset, std::uint64_t count) {
    count = std::min(count, file_.size() - offset);
    if (offset < start_ || offset + count > start_ + window_.size()) {
      start_ = offset;
      window_.resize(std::min(std::max(count, kWindowBytes), file_.size() - offset));
      file_.read(offset, window_);
    }
    return std::string_view(window_).substr(offset - start_, count);
  }

  /// The offset of the next marker, or else the file's size.
  std::uint64_t marker_from(std::uint64_t offset) {
    while (offset < file_.size() && bytes_at(offset, detail::kChunkMarker.size()) != detail::kChunkMarker) ++offset;
    return offset;
  }

  /// The payload of the chunk at `offset`, if an intact chunk starts there.
  std::optional<std::string_view> payload_at(std::uint64_t offset) {
    ByteCursor bytes(bytes_at(offset, detail::kChunkHeaderBytes + 1));
    if (bytes.rest().size() <= detail::kChunkHeaderBytes || bytes.take(4) != detail::kChunkMarker) return std::nullopt;
    const std::uint32_t length = bytes.fixed<std::uint32_t>();
    const std::uint32_t checksum = bytes.fixed<std::uint32_t>();
    const std::uint64_t rest = file_.size() - offset - detail::kChunkHeaderBytes;
    if (length == 0 || length > std::min({rest, wasted_allowance_, kMaxBlockBytes})) return std::nullopt;
    const std::string_view payload =
        bytes_at(offset, detail::kChunkHeaderBytes + length).substr(detail::kChunkHeaderBytes);
    if (detail::checksum(payload) == checksum) return payload;
    wasted_allowance_ -= length;
    return std::nullopt;
  }

 private:
  static constexpr std::uint64_t kWindowBytes = 512 << 10;

  const Spool& file_;
  std::string window_;
  std::uint64_t start_ = 0;
  std::uint64_t wasted_allowance_;  ///< Keeps a file full of false markers from taking quadratic time.
};

}  // namespace

BinaryChunks split_into_chunks(const Spool& file, Log& log) {
  ChunkFinder finder(file);
  if (!detail::kBinaryMagic.starts_with(finder.bytes_at(0, detail::kBinaryMagic.size()))) {
    throw InputError(
        0, "the binary log's line endings were changed, as by a transfer in text mode; copy it again as binary");
  }
  const std::size_t header_bytes = detail::kBinaryMagic.size() + sizeof detail::kBinaryVersion;
  if (file.size() < header_bytes)
    throw InputError(0, fmt::format("the file ends at byte {}, in its header", file.size()));
  const std::uint32_t version = ByteCursor(finder.bytes_at(detail::kBinaryMagic.size(), 4)).fixed<std::uint32_t>();
  if (version != detail::kBinaryVersion) {
    throw InputError(0, fmt::format("the binary log is of version {}, and this Ringside reads version {}; a later log "
                                    "needs a later Ringside",
                                    version, detail::kBinaryVersion));
  }

  BinaryChunks chunks;
  bool has_ended = false;
  std::string checkpoint;
  std::uint64_t whole_until = header_bytes;
  for (std::uint64_t offset = header_bytes; offset < file.size();) {
    const std::optional<std::string_view> payload = finder.payload_at(offset);
    if (!payload) {
      offset = finder.marker_from(offset + 1);
      continue;
    }
    if (offset != whole_until) {
      log.add_read_finding(FindingKind::damaged,
                           fmt::format("bytes {} to {} are damaged, and are left out", whole_until, offset - 1));
    }
    if (has_ended)
      throw InputError(0, fmt::format("another log follows at byte {}; keep each in its own file", offset));
    whole_until = offset += detail::kChunkHeaderBytes + payload->size();
    const ChunkType type = read_chunk(ByteCursor(*payload), offset, chunks);
    has_ended = type == ChunkType::end;
    if (type == ChunkType::checkpoint) checkpoint = payload->substr(1);
    if (type == ChunkType::stamped_events || has_ended) checkpoint.clear();
  }
  if (!checkpoint.empty()) read_checkpoint(ByteCursor(checkpoint), chunks);
  if (!has_ended) {
    log.add_read_finding(FindingKind::truncated, fmt::format("the log was not finished: it ends at byte {}, and its "
                                                             "last whole chunk at byte {}",
                                                             file.size(), whole_until));
  } else if (whole_until != file.size()) {
    log.add_read_finding(FindingKind::damaged,
                         fmt::format("what follows the log's end at byte {} is left out", whole_until));
  }
  return chunks;
}

}  // namespace ringside::log
