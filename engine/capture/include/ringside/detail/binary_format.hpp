// The constants of the binary log, which docs/binary-log.md describes. Files store the enumerators' values, so add new
// ones only at the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <ringside/types.hpp>

namespace ringside::detail {

inline constexpr std::string_view kBinaryMagic = "\x89RINGSIDE\r\n\x1A";
inline constexpr std::uint32_t kBinaryVersion = 1;
inline constexpr std::string_view kChunkMarker = "\xC1RS\xF5";
/// The marker, the payload's length and its checksum.
inline constexpr std::size_t kChunkHeaderBytes = 12;

enum class ChunkType : std::uint8_t { names, clock, stamped_events, ordered_events, text, end, checkpoint, digest };

enum class NameKind : std::uint8_t {
  thread,
  lock,
  site,
  scope,
  fiber,
  condition,
  label,
  process,
  frame,
  stack,   ///< Of a site: the numbers of its frames, innermost first, with spaces between.
  origin,  ///< Of a lock: the number of the site that made it.
  source,  ///< Of a scope: its file and line.
};
inline constexpr std::size_t kNameKindCount = raw(NameKind::source) + 1;

/// Flags that are stored with a lock's name.
struct LockTraits {
  static constexpr std::uint8_t kDeclared = 1;
  static constexpr std::uint8_t kShared = 2;
  static constexpr std::uint8_t kLateRelease = 4;
  static constexpr std::uint8_t kNonRecursive = 8;
  /// The name's text is the number of the site that made the lock, which is named after that site. Also for conditions.
  static constexpr std::uint8_t kNamedForSite = 16;
  static constexpr std::uint8_t kPrefersWriters = 32;
  /// Only on a condition.
  static constexpr std::uint8_t kFutex = 64;
};

/// The first seven are LockVerb's, with the same values.
enum class EventKind : std::uint8_t {
  wait,
  wait_shared,
  obtain,
  obtain_shared,
  release,
  release_shared,
  cancel,
  mark,
  context_switch,
  lost_switches,
  begin,
  end,
  attach,
  detach,
  gap,
  skip,
  start,
  exit,
  await,
  resume,
  notify,
  create,
  join,
  block,
  unblock,
  wake,
  stall,
  // Shorthands, which a reader expands.
  take = 28,  ///< A wait and an obtain at one time.
  take_shared,
  loss,   ///< A gap in every thread of the stream.
  label,  ///< Only in a lane: the thread has a new name.
};
/// The kinds before the shorthands. Only these appear in a log once it is read.
inline constexpr std::size_t kLoggedKindCount = raw(EventKind::stall) + 1;

constexpr bool is_wait(EventKind kind) noexcept { return kind == EventKind::wait || kind == EventKind::wait_shared; }
constexpr bool is_obtain(EventKind kind) noexcept {
  return kind == EventKind::obtain || kind == EventKind::obtain_shared;
}
constexpr bool is_take(EventKind kind) noexcept { return kind == EventKind::take || kind == EventKind::take_shared; }
constexpr bool is_release(EventKind kind) noexcept {
  return kind == EventKind::release || kind == EventKind::release_shared;
}
/// Whether the kind is also a LockVerb.
constexpr bool is_lock_event(EventKind kind) noexcept {
  return is_wait(kind) || is_obtain(kind) || is_release(kind) || kind == EventKind::cancel;
}
constexpr bool names_a_lock(EventKind kind) noexcept { return is_lock_event(kind) || kind == EventKind::mark; }
constexpr bool names_a_condition(EventKind kind) noexcept {
  return kind == EventKind::await || kind == EventKind::resume || kind == EventKind::notify;
}
constexpr bool names_a_fiber(EventKind kind) noexcept { return kind == EventKind::attach || kind == EventKind::detach; }
constexpr bool counts_drops(EventKind kind) noexcept { return kind == EventKind::gap || kind == EventKind::skip; }
constexpr bool names_only_its_thread(EventKind kind) noexcept {
  return counts_drops(kind) || kind == EventKind::end || kind == EventKind::start || kind == EventKind::exit ||
         kind == EventKind::unblock || kind == EventKind::stall;
}
constexpr bool names_another_thread(EventKind kind) noexcept {
  return kind == EventKind::create || kind == EventKind::join || kind == EventKind::block || kind == EventKind::wake;
}
constexpr bool may_have_site(EventKind kind) noexcept {
  return names_a_lock(kind) || names_a_condition(kind) || names_another_thread(kind);
}

struct LockMode {
  EventKind wait;
  EventKind obtain;
  EventKind take;
};
inline constexpr LockMode kExclusive{EventKind::wait, EventKind::obtain, EventKind::take};
inline constexpr LockMode kShared{EventKind::wait_shared, EventKind::obtain_shared, EventKind::take_shared};

/// The flags beside the kind in an event's first byte.
struct EventBits {
  static constexpr std::uint8_t kKind = 0x1F;
  static constexpr std::uint8_t kNewThread = 0x20;
  static constexpr std::uint8_t kNewSubject = 0x40;
  static constexpr std::uint8_t kHasDetail = 0x80;
};

struct StoredEvent {
  Ticks ticks{};
  EventKind kind{};
  std::uint32_t thread = 0;
  std::uint32_t subject = 0;  ///< The lock, scope, fiber, condition or other thread; or a count.
  std::uint32_t detail = 0;   ///< The site plus one; or the reason times 65,536 plus the CPU.
};

constexpr std::uint32_t switch_detail(std::uint8_t reason, std::uint16_t cpu) noexcept {
  return std::uint32_t{reason} << 16 | cpu;
}

/// CRC-32, as zlib computes it.
std::uint32_t checksum(std::string_view bytes) noexcept;

}  // namespace ringside::detail
