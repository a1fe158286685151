#include "log/binary/digest.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <ringside/detail/binary_writer.hpp>

#include "log/binary/stream_decoder.hpp"

namespace ringside::log {
namespace {

using detail::StoredEvent;

/// A kind of event, with its subject. Zero is none.
using Signature = std::uint64_t;

constexpr Signature signature_of(EventKind kind, std::uint32_t subject) noexcept {
  return std::uint64_t{kind == EventKind::end ? 0 : subject} << 32 | (raw(kind) + 1U);
}

/// What closes an event, or goes on from a wait. Zero for one that is always kept.
constexpr Signature sequel_of(EventKind kind, std::uint32_t subject) noexcept {
  using enum EventKind;
  switch (kind) {
    case begin: return signature_of(end, 0);
    case wait: return signature_of(obtain, subject);
    case wait_shared: return signature_of(obtain_shared, subject);
    case take:
    case obtain: return signature_of(release, subject);
    case take_shared:
    case obtain_shared: return signature_of(release_shared, subject);
    default: return 0;
  }
}

/// The events that are kept so far are a stack, from which an event that closes the top one removes it.
class Digester {
 public:
  void add_chunk(std::string_view chunk) {
    // An event takes at least two bytes.
    kept_.resize(std::max(kept_.size(), size_ + chunk.size() / 2 + 2));
    Kept* top = &kept_[size_ - 1];
    Ticks latest = latest_;
    StoredEvent event;
    for (ByteCursor bytes(chunk); !bytes.empty();) {
      read_event(bytes, event);
      const bool is_ordinary =
          event.thread == top->event.thread && event.ticks >= latest && event.kind != EventKind::loss;
      const bool is_sequel = is_ordinary && signature_of(event.kind, event.subject) == top->sequel;
      latest = std::max(latest, event.ticks);
      if (is_sequel && !is_obtain(event.kind) && event.detail == 0) {
        store(event, top[1]);
        undo_ = {top + 1, top->events + 1U};
        left_out_ += undo_.events;
        top -= top->entries;
        continue;
      }
      // These two tell of the release before them. A loss, or a late event, takes its time from the event before.
      if (event.kind == EventKind::await || event.kind == EventKind::mark || !is_ordinary) top = restore(top);
      undo_ = {};
      // A wait that is left open is ended by the thread's next use of that lock, which must then be kept.
      if (is_wait(top->event.kind) &&
          signature_of(event.kind, event.subject) != sequel_of(top->event.kind, top->event.subject))
        generation_ += 0x9E37'79B9'7F4A'7C15;
      const bool may_go = is_ordinary && top->shows_thread && was_seen(event) && (is_sequel || !is_obtain(event.kind));
      if (may_go && event.kind == EventKind::notify) {
        store(event, top[1]);
        undo_ = {top + 1, 1};
        ++left_out_;
        continue;
      }
      Kept& kept = *++top;
      store(event, kept);
      kept.sequel = may_go ? sequel_of(event.kind, event.subject) : 0;
      kept.entries = is_sequel ? 2 : 1;
      kept.events = is_sequel || event.kind == EventKind::take || event.kind == EventKind::take_shared ? 2 : 1;
      kept.shows_thread = event.kind != EventKind::loss && event.kind != EventKind::exit;
    }
    size_ = static_cast<std::size_t>(restore(top) - kept_.data()) + 1;
    latest_ = latest;
  }

  [[nodiscard]] BinaryChunks::Digest digest(std::uint64_t chunks) const {
    std::vector<StoredEvent> events;
    for (const Kept& kept : std::span(kept_).subspan(1, size_ - 1)) events.push_back(kept.event);
    return {chunks, latest_, left_out_, detail::BinaryWriter::encoded(events)};
  }

 private:
  struct Kept {
    StoredEvent event;
    Signature sequel = 0;
    std::uint8_t entries = 0;   ///< That go with it: an obtain takes its wait.
    std::uint8_t events = 0;    ///< What those count for in the log.
    bool shows_thread = false;  ///< After a loss or an exit, the thread's next event says that it is back.
  };
  /// The last removal, if nothing has come since. Its entries are still in their places.
  struct Undo {
    Kept* top = nullptr;
    std::uint64_t events = 0;
  };

  // Field by field, so that the event can stay in registers.
  static void store(const StoredEvent& event, Kept& kept) noexcept {
    kept = {{event.ticks, event.kind, event.thread, event.subject, event.detail}, 0, 0, 0, true};
  }

  Kept* restore(Kept* top) noexcept {
    const Undo undo = std::exchange(undo_, {});
    left_out_ -= undo.events;
    return undo.top != nullptr ? undo.top : top;
  }

  bool was_seen(const StoredEvent& event) noexcept {
    const std::uint64_t key = signature_of(event.kind, event.subject) ^ std::uint64_t{event.detail} << 6 ^ generation_;
    return std::exchange(seen_[key * 0x9E37'79B9'7F4A'7C15 >> (64 - kSeenBits)], key) == key;
  }

  static constexpr int kSeenBits = 14;

  std::vector<Kept> kept_{1};  ///< The first is no event.
  std::size_t size_ = 1;
  /// A cache, so a miss only keeps more.
  std::vector<std::uint64_t> seen_ = std::vector<std::uint64_t>(1 << kSeenBits);
  std::uint64_t generation_ = 0;  ///< To change it empties that cache.
  Undo undo_;
  Ticks latest_{INT64_MIN};
  std::uint64_t left_out_ = 0;
};

}  // namespace

BinaryChunks::Digest digest_of(const Spool& file, std::span<const BinaryChunks::Extent> chunks) {
  Digester digester;
  std::string bytes;
  for (const BinaryChunks::Extent& chunk : chunks) {
    bytes.resize(chunk.bytes);
    file.read(chunk.offset, bytes);
    digester.add_chunk(bytes);
  }
  return digester.digest(chunks.size());
}

}  // namespace ringside::log
