// The constants of the binary log, which docs/binary-log.md describes. The numbers are stored: add to the ends only.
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

enum class ChunkType : std::uint8_t { names, clock, stamped_events, ordered_events, text, end };

enum class NameKind : std::uint8_t { thread, lock, site, scope, fiber, condition, label, process };

/// The bits that a lock's name carries.
struct LockTraits {
  static constexpr std::uint8_t kDeclared = 1;
  static constexpr std::uint8_t kShared = 2;
  static constexpr std::uint8_t kLateRelease = 4;
  static constexpr std::uint8_t kNonRecursive = 8;
  /// The text is the number of the site that made it, whose name it takes. A condition may have this too.
  static constexpr std::uint8_t kNamedForSite = 16;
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
  // Shorthands, which a reader expands.
  take = 28,  ///< A wait and an obtain at one time.
  take_shared,
  loss,   ///< A gap in every thread of the stream.
  label,  ///< Only in a lane: the thread has a new name.
};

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
  std::uint32_t subject = 0;  ///< The lock, scope, fiber, condition or new thread; or a count of lost events.
  std::uint32_t detail = 0;   ///< The site plus one; or the reason times 65,536 plus the CPU.
};

constexpr std::uint32_t switch_detail(std::uint8_t reason, std::uint16_t cpu) noexcept {
  return std::uint32_t{reason} << 16 | cpu;
}

/// CRC-32, as zlib computes it.
std::uint32_t checksum(std::string_view bytes) noexcept;

}  // namespace ringside::detail
