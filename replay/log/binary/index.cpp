#include "log/binary/index.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <ranges>
#include <thread>
#include <vector>

#include "log/binary/digest.hpp"
#include "log/binary/stream_decoder.hpp"

namespace ringside::log {
namespace {

struct ChunkRun {
  BinaryChunks::Stream* stream;
  std::uint64_t place;
  std::vector<BinaryChunks::Extent> chunks;
  std::optional<BinaryChunks::Digest> digest;
};

Ticks first_ticks_of(const Spool& file, BinaryChunks::Extent chunk) {
  std::string bytes(std::min<std::uint64_t>(chunk.bytes, StreamDecoder::kLongestEvent), '\0');
  file.read(chunk.offset, bytes);
  ByteCursor cursor(bytes);
  detail::StoredEvent event;
  if (!cursor.empty()) read_event(cursor, event);
  return event.ticks;
}

/// The runs that start before `until`. Leftover chunks at a stream's end, or before a missing chunk, belong to no run.
std::vector<ChunkRun> runs_of(const Spool& file, BinaryChunks& chunks, Ticks until) {
  constexpr std::size_t kChunksInARun = 8;
  std::vector<ChunkRun> runs;
  for (auto& [number, stream] : chunks.streams) {
    ChunkRun run{&stream, 0, {}, {}};
    for (const auto& [place, extent] : stream.chunks) {
      if (run.chunks.size() == kChunksInARun || place != run.place + run.chunks.size()) run = {&stream, place, {}, {}};
      if (run.chunks.empty() && first_ticks_of(file, extent) >= until) break;
      run.chunks.push_back(extent);
      if (run.chunks.size() == kChunksInARun) runs.push_back(run);
    }
  }
  return runs;
}

void make_digests(const Spool& file, BinaryChunks& chunks, Ticks until) {
  std::vector<ChunkRun> runs = runs_of(file, chunks, until);
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t place = next++; place < runs.size(); place = next++) {
      ChunkRun& run = runs[place];
      run.digest = digest_of(file, run.chunks);
      std::uint64_t bytes = 0;
      for (const BinaryChunks::Extent& chunk : run.chunks) bytes += chunk.bytes;
      if (run.digest->events.size() > bytes / 4) run.digest.reset();
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(runs.size(), std::thread::hardware_concurrency()))
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  for (ChunkRun& run : runs) {
    if (run.digest) run.stream->digests[run.place] = std::move(*run.digest);
  }
}

}  // namespace

std::uint64_t keep_digests_before(Ticks until, const Spool& file, BinaryChunks& chunks) {
  if (std::ranges::all_of(chunks.streams, [](const auto& stream) { return stream.second.digests.empty(); }))
    make_digests(file, chunks, until);
  std::uint64_t left_out = 0;
  for (auto& [number, stream] : chunks.streams) {
    // A damaged chunk must give a gap. A digest made before the damage would hide that gap, so it is not used.
    const auto is_usable = [&](const std::pair<const std::uint64_t, BinaryChunks::Digest>& entry) {
      const BinaryChunks::Digest& digest = entry.second;
      return digest.latest < until && digest.chunks != 0 && digest.chunks <= stream.chunks.size() &&
             std::ranges::all_of(
                 std::views::iota(std::uint64_t{0}, digest.chunks),
                 [&](std::uint64_t later) { return stream.chunks.contains(entry.first + later); });
    };
    stream.digests.erase(std::ranges::find_if_not(stream.digests, is_usable), stream.digests.end());
    for (const auto& [place, digest] : stream.digests) left_out += digest.left_out;
  }
  return left_out;
}

void add_index(const std::filesystem::path& file, detail::BinaryWriter& writer) {
  const Spool bytes(file);
  Log unused;
  BinaryChunks chunks = split_into_chunks(bytes, unused);
  make_digests(bytes, chunks, Ticks{INT64_MAX});
  for (const auto& [number, stream] : chunks.streams) {
    for (const auto& [place, digest] : stream.digests) {
      const std::array fields{number, place, digest.chunks, static_cast<std::uint64_t>(digest.latest), digest.left_out};
      writer.add_digest(fields, digest.events);
    }
  }
}

}  // namespace ringside::log
