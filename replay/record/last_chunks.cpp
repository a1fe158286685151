#include "record/last_chunks.hpp"

#include <utility>

#include <ringside/detail/binary_format.hpp>

namespace ringside::record {

void LastChunks::drop_old() {
  while (!chunks_.empty() && chunks_.back().written - chunks_.front().written > kept_) chunks_.pop_front();
}

int LastChunks::sync() {
  std::string bytes = str();
  str({});
  const auto is = [&](detail::ChunkType type) {
    return bytes.starts_with(detail::kChunkMarker) && bytes[detail::kChunkHeaderBytes] == static_cast<char>(type);
  };
  if (is(detail::ChunkType::stamped_events)) {
    chunks_.push_back({std::chrono::steady_clock::now(), std::move(bytes)});
    return 0;
  }
  for (; is(detail::ChunkType::end) && !chunks_.empty(); chunks_.pop_front()) file_ << chunks_.front().bytes;
  return file_ << bytes << std::flush ? 0 : -1;
}

}  // namespace ringside::record
