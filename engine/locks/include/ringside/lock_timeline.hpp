// The state of one lock, and perhaps its history. After each event, the first rule that fits gives a thread's state:
//
//   1. The owner is `blocking` if another thread wants the lock, else `holding`.
//   2. A `waiting` thread that still wants the lock and has no shared hold stays so, across hand-offs too.
//   3. While another thread owns the lock, a thread is `waiting` if it wants it, else it has no state.
//   4. A shared holder is `blocking` if any thread, itself too, wants the lock exclusively, else `holding`.
//   5. A thread that wants it exclusively is `waiting` while anyone has a shared hold.
//
// An event costs a constant plus the segments it opens or closes. Apart from its sender and the owners before and
// after, it can only move whole groups: all shared holders, or all threads that want the lock and are not yet waiting.
// Those groups are kept as lists, and a list is walked only when every thread on it changes state.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <ringside/detail/growing_array.hpp>
#include <ringside/detail/thread_index.hpp>
#include <ringside/lock_thread.hpp>
#include <ringside/types.hpp>

namespace ringside {

enum class LockVerb : std::uint8_t { wait, wait_shared, obtain, obtain_shared, release, release_shared, cancel };

/// What is wrong with an event, if anything. The event takes effect regardless.
enum class LockAnomaly : std::uint8_t {
  none,
  overlap,            ///< An obtain while another thread's hold excludes it.
  unmatched_release,  ///< A release of something not held.
  foreign_release,    ///< A release of another thread's hold.
};

struct LockOutcome {
  LockAnomaly anomaly = LockAnomaly::none;
  /// For an overlap or a foreign release: the other thread's hold.
  bool is_other_shared = false;
  ThreadId other_holder{};
};

struct Ownership {
  ThreadId owner{};
  std::uint32_t depth = 0;
  friend bool operator==(const Ownership&, const Ownership&) = default;
};

/// The time during which at least one thread did something, such as holding the lock.
struct Occupancy {
  Duration closed{};
  std::optional<Time> open_since;

  /// The unfinished stretch, up to `end`.
  [[nodiscard]] Duration open(Time end) const noexcept { return open_since ? elapsed(*open_since, end) : Duration{}; }
};

struct LockFigures {
  Occupancy hold;
  Occupancy wait;
  Occupancy shared_hold;
  Occupancy shared_wait;
  std::uint32_t obtains = 0;
  std::uint32_t max_waiters = 0;  ///< The most threads that wanted it exclusively at once.
  bool contended = false;         ///< Whether any thread was ever blocking or waiting.
};

class LockTimeline {
 public:
  enum class Keeps : std::uint8_t {
    history,  ///< Segments, marks and past events, for the queries below that need them.
    states,   ///< Only the current states, in memory that does not grow with the events.
    /// Like `states`, but readers stay `holding` under rule 4, so a writer's wait need not visit each reader.
    figures,
  };

  LockTimeline() = default;
  explicit LockTimeline(Keeps keeps) noexcept : keeps_(keeps) {}

  /// A time earlier than the last event's is taken as equal to it.
  /// Throws std::length_error when a history reaches Segment::kEventLimit events.
  LockOutcome append(Time time, ThreadId thread, LockVerb verb);
  /// Puts a site on the thread's latest wait or obtain. False, and no change, when it has none.
  bool mark(ThreadId thread, SiteId site);

  [[nodiscard]] bool has_history() const noexcept { return keeps_ == Keeps::history; }
  [[nodiscard]] std::uint32_t event_count() const noexcept { return event_count_; }
  /// The time of the last event.
  [[nodiscard]] Time now() const noexcept { return now_; }
  [[nodiscard]] std::optional<Ownership> ownership() const noexcept {
    return owner_ == kNobody ? std::nullopt : std::optional(ownership_);
  }
  /// Whether rule 4 makes the shared holders `blocking`.
  [[nodiscard]] bool readers_block() const noexcept {
    return shared_holders_.count != 0 && owner_ == kNobody && exclusive_wanters_.count != 0;
  }
  /// The thread's state by the rules above, even with Keeps::figures.
  [[nodiscard]] LockState state_now(const LockThread& thread) const noexcept {
    return thread.holds_shared() && readers_block() ? LockState::blocking : thread.state();
  }
  /// The indices in threads() of the threads whose state, holds or wants the last event changed.
  [[nodiscard]] std::span<const std::uint32_t> changed() const noexcept { return changed_; }
  /// The thread's time in the waiting state up to `end`. An unfinished wait counts whatever the state, since a capture
  /// that starts in the middle of a hold never sees the holder.
  [[nodiscard]] Duration lost_time(const LockThread& thread, Time end) const noexcept;
  [[nodiscard]] LockFigures figures() const noexcept;
  /// In order of their first event. An append invalidates the span, and the pointers from find().
  [[nodiscard]] std::span<const LockThread> threads() const noexcept { return threads_; }
  [[nodiscard]] const LockThread* find(ThreadId thread) const noexcept {
    const std::uint32_t number = index_.find(thread);
    return number == kNobody ? nullptr : &threads_[number];
  }

  // These need the history.
  [[nodiscard]] Time time_of(EventIndex event) const noexcept { return moments_[raw(event)].time; }
  [[nodiscard]] std::optional<Ownership> ownership_after(EventIndex event) const noexcept {
    const Ownership ownership = moments_[raw(event)].ownership;
    return ownership.depth == 0 ? std::nullopt : std::optional(ownership);
  }
  /// After every event up to and including `time`.
  [[nodiscard]] std::optional<Ownership> ownership_at(Time time) const noexcept;
  /// The thread's segments that overlap the range, both ends included.
  [[nodiscard]] std::span<const Segment> segments_between(ThreadId thread, Time from, Time to) const noexcept;

 private:
  static constexpr std::uint32_t kNobody = detail::ThreadIndex::kAbsent;

  enum Group : std::uint8_t { ungrouped, shared_holders, unblocked_exclusive_wanters, unblocked_shared_wanters };

  struct Moment {
    Time time;
    Ownership ownership;
  };

  /// How many threads are doing something, and for how long at least one has been.
  struct Gauge {
    std::uint32_t count = 0;
    Time since{};
    Duration closed{};

    void raise(Time time) noexcept {
      if (count++ == 0) since = time;
    }
    void lower(Time time) noexcept {
      if (--count == 0) closed += elapsed(since, time);
    }
    [[nodiscard]] Occupancy occupancy() const noexcept {
      return {closed, count == 0 ? std::nullopt : std::optional(since)};
    }
  };

  LockThread& add_thread(ThreadId id);
  void start_wanting(LockThread& thread, std::uint8_t fact);
  void stop_wanting(LockThread& thread, std::uint8_t fact);
  LockOutcome obtain(LockThread& thread);
  LockOutcome obtain_shared(LockThread& thread);
  LockOutcome release(LockThread& thread);
  LockOutcome release_shared(LockThread& thread);

  [[nodiscard]] LockState shared_holder_state() const noexcept;
  [[nodiscard]] LockState state_of(const LockThread& thread) const noexcept;
  void settle(LockThread& thread);
  void settle_group(Group group);
  void regroup(LockThread& thread, Group group);
  [[nodiscard]] detail::GrowingArray<std::uint32_t>& members(Group group) noexcept { return groups_[group - 1]; }
  [[nodiscard]] std::uint32_t number_of(const LockThread& thread) const noexcept;

  Time now_{std::numeric_limits<std::int64_t>::min()};
  Time readers_changed_at_ = now_;  ///< When readers_block() last changed.
  Keeps keeps_ = Keeps::history;
  std::uint32_t event_count_ = 0;
  EventIndex current_event_{};
  std::uint32_t owner_ = kNobody;
  Ownership ownership_;
  std::uint32_t wanters_ = 0;
  std::uint32_t obtains_ = 0;
  std::uint32_t max_waiters_ = 0;
  bool contended_ = false;
  Gauge owners_;
  Gauge exclusive_wanters_;
  Gauge shared_holders_;
  Gauge shared_wanters_;
  detail::GrowingArray<Moment> moments_;
  std::vector<LockThread> threads_;
  detail::ThreadIndex index_;
  std::array<detail::GrowingArray<std::uint32_t>, 3> groups_;
  detail::GrowingArray<std::uint32_t> changed_;
};

}  // namespace ringside
