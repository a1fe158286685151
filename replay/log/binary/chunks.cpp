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
    if (kind < chunks.names.size()) chunks.names[kind][number] = {text, traits};
  }
}

ChunkType read_chunk(ByteCursor payload, BinaryChunks& chunks) {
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
      stream.chunks[place] = payload.rest();
      break;
    }
    case ChunkType::text: chunks.text += payload.rest(); break;
    case ChunkType::end:
      for (std::uint64_t number = 0; !payload.empty(); ++number) {
        const std::uint64_t count = payload.varint();
        if (const auto found = chunks.streams.find(number); found != chunks.streams.end()) found->second.count = count;
      }
      break;
  }
  return type;
}

class ChunkFinder {
 public:
  explicit ChunkFinder(std::string_view file) : file_(file), wasted_allowance_(4 * file.size()) {}

  /// The payload of a whole chunk that starts there.
  std::optional<std::string_view> payload_at(std::size_t offset) {
    ByteCursor bytes(file_.substr(offset));
    if (bytes.rest().size() <= detail::kChunkHeaderBytes || bytes.take(4) != detail::kChunkMarker) return std::nullopt;
    const std::uint32_t length = bytes.fixed<std::uint32_t>();
    const std::uint32_t checksum = bytes.fixed<std::uint32_t>();
    if (length == 0 || length > std::min(bytes.rest().size(), wasted_allowance_)) return std::nullopt;
    const std::string_view payload = bytes.take(length);
    if (detail::checksum(payload) == checksum) return payload;
    wasted_allowance_ -= length;
    return std::nullopt;
  }

 private:
  std::string_view file_;
  std::size_t wasted_allowance_;  ///< Keeps a file full of false markers from taking quadratic time.
};

}  // namespace

BinaryChunks split_into_chunks(std::string_view file, Log& log) {
  const std::size_t header_bytes = detail::kBinaryMagic.size() + sizeof detail::kBinaryVersion;
  if (file.size() < header_bytes)
    throw InputError(0, fmt::format("the file ends at byte {}, in its header", file.size()));
  const std::uint32_t version = ByteCursor(file.substr(detail::kBinaryMagic.size())).fixed<std::uint32_t>();
  if (version != detail::kBinaryVersion) {
    throw InputError(0, fmt::format("the binary log is of version {}, and this Ringside reads version {}; a later log "
                                    "needs a later Ringside",
                                    version, detail::kBinaryVersion));
  }

  BinaryChunks chunks;
  ChunkFinder finder(file);
  bool has_ended = false;
  std::size_t whole_until = header_bytes;
  for (std::size_t offset = header_bytes; offset < file.size();) {
    const std::optional<std::string_view> payload = finder.payload_at(offset);
    if (!payload) {
      offset = file.find(detail::kChunkMarker, offset + 1);
      continue;
    }
    if (offset != whole_until) {
      log.add_read_finding(FindingKind::damaged,
                           fmt::format("bytes {} to {} are damaged, and are left out", whole_until, offset - 1));
    }
    if (has_ended)
      throw InputError(0, fmt::format("another log follows at byte {}; keep each in its own file", offset));
    has_ended = read_chunk(ByteCursor(*payload), chunks) == ChunkType::end;
    whole_until = offset += detail::kChunkHeaderBytes + payload->size();
  }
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
