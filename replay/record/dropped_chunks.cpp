#include "record/dropped_chunks.hpp"

#include <algorithm>
#include <vector>

#include <ringside/detail/binary_writer.hpp>

#include "log/binary/binary_log.hpp"
#include "log/binary/stream_decoder.hpp"

namespace ringside::record {
namespace {

/// Keeps the file's own numbers and ticks. A take becomes an obtain.
log::Event as_event(const detail::StoredEvent& stored) noexcept {
  using enum detail::EventKind;
  const detail::EventKind kind = stored.kind == take          ? obtain
                                 : stored.kind == take_shared ? obtain_shared
                                                              : stored.kind;
  const std::uint32_t site = stored.detail == 0 ? log::Event::kNoSite : stored.detail - 1;
  return {Time{raw(stored.ticks)}, ThreadId{stored.thread}, kind, stored.subject,
          may_have_site(kind) ? site : stored.detail};
}

}  // namespace

void DroppedChunks::add(std::string_view chunk) {
  log::ByteCursor bytes(chunk.substr(detail::kChunkHeaderBytes + sizeof(detail::ChunkType)));
  Stream& stream = streams_[bytes.varint()];
  stream.last_place = bytes.varint();
  auto thread = stream.threads.end();
  for (detail::StoredEvent stored; !bytes.empty();) {
    log::read_event(bytes, stored);
    if (stored.kind == detail::EventKind::context_switch) continue;
    if (thread == stream.threads.end() || thread->first != stored.thread)
      thread = stream.threads.try_emplace(stored.thread).first;
    log::Event event = as_event(stored);
    event.line = ++stream.events;
    thread->second.observe(event);
    if (thread->second.is_over()) stream.threads.erase(std::exchange(thread, stream.threads.end()));
  }
}

void DroppedChunks::write_what_is_open(Ticks start, std::ostream& file) const {
  std::vector<std::pair<log::Event, std::uint64_t>> open;
  for (const auto& [number, stream] : streams_) {
    for (const auto& [id, thread] : stream.threads) {
      for (const log::Event& event : thread.carried()) open.emplace_back(event, number);
    }
  }
  std::ranges::sort(open, {}, [](const auto& entry) { return std::pair(entry.first.time, entry.first.line); });
  // The reader merges streams by time, so events that had different times stay one tick apart.
  std::int64_t tick = raw(start) - std::ssize(open);
  std::optional<Time> last;
  std::map<std::uint64_t, std::vector<detail::StoredEvent>> chunks;
  for (auto [event, number] : open) {
    if (std::exchange(last, event.time) != event.time) ++tick;
    event.time = std::max(event.time, Time{tick});
    chunks[number].push_back(log::as_stored(event));
  }
  for (const auto& [number, events] : chunks)
    detail::BinaryWriter::write_stamped(file, number, streams_.at(number).last_place, events);
}

}  // namespace ringside::record
