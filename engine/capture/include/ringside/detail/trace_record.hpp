// How the profiler fills the two words of a lane record. Each record names its thread and subject in full, so it can be
// read even when all earlier records have been overwritten.
//
//     what:  kind 8 | lock traits 8 | name 16 | site 16 | the thread's name 16
//     who:   lock number 32 | thread 32
#pragma once

#include <cstdint>

#include <ringside/detail/binary_format.hpp>
#include <ringside/detail/lane.hpp>
#include <ringside/name.hpp>

namespace ringside::detail {

/// The part of a record that its trace point knows.
struct TracePoint {
  std::uint64_t what = 0;
  std::uint32_t lock = 0;

  static constexpr TracePoint of(EventKind kind, NameId name = {}) noexcept {
    return {raw(kind) | std::uint64_t{raw(name)} << 16};
  }
  static constexpr TracePoint of_lock(std::uint32_t number, NameId name, std::uint8_t traits) noexcept {
    return {std::uint64_t{traits} << 8 | std::uint64_t{raw(name)} << 16, number};
  }
  /// An event on this lock. The TracePoint must come from of_lock().
  [[nodiscard]] constexpr TracePoint with(EventKind kind, NameId site = {}) const noexcept {
    return {what | raw(kind) | std::uint64_t{raw(site)} << 32, lock};
  }
};

/// The part of a record that its thread knows.
struct Sender {
  std::uint64_t what = 0;
  std::uint64_t who = 0;

  void set_thread(std::uint32_t thread) noexcept { who = std::uint64_t{thread} << 32; }
  void set_label(NameId label) noexcept { what = std::uint64_t{raw(label)} << 48; }
  [[nodiscard]] LaneRecord record(Ticks ticks, TracePoint point) const noexcept {
    return {ticks, what | point.what, who | point.lock};
  }
};

struct TraceRecord {
  explicit TraceRecord(const LaneRecord& record) noexcept
      : kind(static_cast<EventKind>(record.what & 0xFF)),
        traits(static_cast<std::uint8_t>(record.what >> 8)),
        name(static_cast<NameId>(record.what >> 16 & 0xFFFF)),
        site(static_cast<NameId>(record.what >> 32 & 0xFFFF)),
        label(static_cast<NameId>(record.what >> 48)),
        lock(static_cast<std::uint32_t>(record.who)),
        thread(static_cast<std::uint32_t>(record.who >> 32)) {}

  EventKind kind;
  std::uint8_t traits;
  NameId name;
  NameId site;
  NameId label;
  std::uint32_t lock;
  std::uint32_t thread;
};

}  // namespace ringside::detail
