#include "log/binary/digest.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <ringside/detail/binary_writer.hpp>

#include "log/binary/stream_decoder.hpp"

namespace ringside::log {
namespace {

using detail::StoredEvent;

/// An event's kind and subject, packed into one word. Zero matches no event.
using Signature = std::uint64_t;

constexpr Signature signature_of(EventKind kind, std::uint32_t subject) noexcept {
  return std::uint64_t{kind == EventKind::end ? 0 : subject} << 32 | (raw(kind) + 1U);
}

/// The signature of the event that closes this one; for a wait, that of its obtain. Zero if the event is always kept.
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

/// Keeps the surviving events on a stack. An event that closes the top entry pops it, and both are omitted.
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
      // An await or a mark refers to the release just before it. A loss or an out-of-order event takes its time from
      // the event before it. In each case the previous event must be kept, so undo its removal.
      if (event.kind == EventKind::await || event.kind == EventKind::mark || !is_ordinary) top = restore(top);
      undo_ = {};
      // The thread's next use of a lock ends a wait that was left open, so that use must be kept. Clear the cache of
      // seen events to ensure it.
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
      kept.events = is_sequel || is_take(event.kind) ? 2 : 1;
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
    std::uint8_t entries = 0;  ///< How many entries are popped when this one closes: 2 for an obtain and its wait.
    std::uint8_t events = 0;   ///< How many log events those entries stand for.
    /// False for a loss or an exit. The next event shows that the thread is back, and so must be kept.
    bool shows_thread = false;
  };
  /// The latest removal, if no event has come since. The popped entries are still in `kept_`.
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

  std::vector<Kept> kept_{1};  ///< Entry 0 is a sentinel.
  std::size_t size_ = 1;
  /// A cache of the events seen so far. A miss is safe, since it only keeps an event that could have been omitted.
  std::vector<std::uint64_t> seen_ = std::vector<std::uint64_t>(1 << kSeenBits);
  std::uint64_t generation_ = 0;  ///< Part of each key of `seen_`, so changing it empties that cache.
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
