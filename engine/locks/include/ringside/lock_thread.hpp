// One thread's history on one lock: its segments, marks and figures. LockTimeline writes it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include <ringside/detail/growing_array.hpp>
#include <ringside/types.hpp>

namespace ringside {

enum class LockState : std::uint8_t {
  none,
  holding,   ///< It has the lock, and keeps nobody out.
  blocking,  ///< It has the lock, and another thread wants it.
  waiting,   ///< It wants the lock, and has been kept out.
};

constexpr bool is_contended(LockState state) noexcept {
  return state == LockState::blocking || state == LockState::waiting;
}

/// A maximal run of events during which a thread's state, holds and wants stay the same.
class Segment {
 public:
  /// Event numbers stay below this, which leaves room for the state and keeps a segment at eight bytes.
  static constexpr std::uint32_t kEventLimit = (std::uint32_t{1} << 30) - 1;

  constexpr Segment(LockState state, EventIndex from, std::optional<EventIndex> to = std::nullopt) noexcept
      : from_(from), to_and_state_((to ? raw(*to) : kEventLimit) << 2 | raw(state)) {}

  [[nodiscard]] constexpr LockState state() const noexcept { return static_cast<LockState>(to_and_state_ & 3); }
  /// The event that opened it.
  [[nodiscard]] constexpr EventIndex from() const noexcept { return from_; }
  /// The event that closed it, if one has.
  [[nodiscard]] constexpr std::optional<EventIndex> to() const noexcept {
    if (to_and_state_ >> 2 == kEventLimit) return std::nullopt;
    return EventIndex{to_and_state_ >> 2};
  }
  friend bool operator==(const Segment&, const Segment&) = default;

 private:
  EventIndex from_;
  std::uint32_t to_and_state_;
};

/// A source location on a wait or an obtain.
struct Mark {
  EventIndex event;
  SiteId site;
  friend bool operator==(const Mark&, const Mark&) = default;
};

class LockThread {
 public:
  explicit LockThread(ThreadId id) noexcept : id_(id) {}

  [[nodiscard]] ThreadId id() const noexcept { return id_; }
  [[nodiscard]] LockState state() const noexcept { return state_; }
  [[nodiscard]] bool wants_exclusively() const noexcept { return has(kWantsExclusive); }
  [[nodiscard]] bool wants_shared() const noexcept { return has(kWantsShared); }
  [[nodiscard]] bool holds_shared() const noexcept { return has(kHoldsShared); }
  [[nodiscard]] bool owns() const noexcept { return has(kOwns); }
  /// Ordered and disjoint; only the last may be open.
  [[nodiscard]] std::span<const Segment> segments() const noexcept { return segments_; }
  [[nodiscard]] std::span<const Mark> marks() const noexcept { return marks_; }

  /// Finished waits, each from the wait to the obtain or cancel that ended it.
  [[nodiscard]] std::uint32_t waits() const noexcept { return waits_; }
  [[nodiscard]] std::uint32_t obtains() const noexcept { return obtains_; }
  [[nodiscard]] Duration wait_time() const noexcept { return wait_time_; }
  /// The times of its first and last event.
  [[nodiscard]] Time first_time() const noexcept { return first_time_; }
  [[nodiscard]] Time last_time() const noexcept { return last_time_; }
  /// When its earliest unfinished wait began.
  [[nodiscard]] std::optional<Time> waiting_since() const noexcept;

  /// Each finds the first segment or mark that starts at or after `from`, in logarithmic time.
  [[nodiscard]] std::optional<Segment> next_blocking(EventIndex from) const noexcept;
  [[nodiscard]] std::optional<Segment> next_waiting(EventIndex from) const noexcept;
  [[nodiscard]] std::optional<Mark> next_mark(EventIndex from) const noexcept;

 private:
  friend class LockTimeline;

  // The facts that a segment keeps constant.
  static constexpr std::uint8_t kWantsExclusive = 1;
  static constexpr std::uint8_t kWantsShared = 2;
  static constexpr std::uint8_t kHoldsShared = 4;
  static constexpr std::uint8_t kOwns = 8;
  static constexpr std::uint8_t kWants = kWantsExclusive | kWantsShared;
  static constexpr std::uint32_t kSegmentsPerBlock = 64;
  static constexpr EventIndex kNoEvent{~std::uint32_t{0}};

  [[nodiscard]] bool has(std::uint8_t facts) const noexcept { return (facts_ & facts) != 0; }
  void set(std::uint8_t fact, bool value) noexcept {
    facts_ = static_cast<std::uint8_t>(value ? facts_ | fact : facts_ & ~fact);
  }

  /// Moves the thread to `state`. Returns false when nothing changes.
  bool enter(LockState state, EventIndex event, Time time, bool keeps_history);
  void add_segment(LockState state, EventIndex event);
  [[nodiscard]] std::optional<Segment> next_in_state(LockState state, std::span<const std::uint32_t> blocks,
                                                     EventIndex from) const noexcept;

  ThreadId id_;
  std::uint8_t facts_ = 0;
  std::uint8_t segment_facts_ = 0;
  LockState state_ = LockState::none;
  std::uint8_t group_ = 0;
  std::uint32_t place_in_group_ = 0;
  std::uint32_t shared_depth_ = 0;
  std::uint32_t late_releases_ = 0;
  std::uint32_t waits_ = 0;
  std::uint32_t obtains_ = 0;
  EventIndex markable_event_ = kNoEvent;
  Time exclusive_wait_start_{};
  Time shared_wait_start_{};
  Time state_since_{};
  Time first_time_{};
  Time last_time_{};
  Duration wait_time_{};
  Duration closed_waiting_time_{};
  detail::GrowingArray<Segment> segments_;
  // The blocks that contain a blocking or a waiting segment. This is far smaller than a list of those segments.
  std::array<std::uint32_t, 2> indexed_until_{};
  detail::GrowingArray<std::uint32_t> blocking_blocks_;
  detail::GrowingArray<std::uint32_t> waiting_blocks_;
  detail::GrowingArray<Mark> marks_;
};

}  // namespace ringside
