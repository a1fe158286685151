#pragma once

#include <cstddef>
#include <optional>

#include <ringside/lock_timeline.hpp>

namespace ringside::analysis {

/// A longest run of a thread's segments in one state, with the site of the call that led to it.
struct Stint {
  LockState state{};
  EventIndex from{};
  EventIndex to{};  ///< The lock's event count while it is open.
  std::optional<SiteId> site;
  bool follows_on = false;  ///< It starts where the thread's last one ended.
};

/// Walks one thread's stints on one lock.
class Stints {
 public:
  Stints(const LockTimeline& lock, const LockThread& thread) noexcept
      : segments_(thread.segments()), marks_(thread.marks()), end_{lock.event_count()} {}

  std::optional<Stint> next() noexcept {
    if (segments_.empty()) return std::nullopt;
    Stint stint{segments_.front().state(), segments_.front().from(), segments_.front().from()};
    while (!segments_.empty() && segments_.front().state() == stint.state && segments_.front().from() == stint.to) {
      stint.to = segments_.front().to().value_or(end_);
      segments_ = segments_.subspan(1);
    }
    stint.follows_on = last_ && last_->to == stint.from;
    // A program often marks a site once it has the lock, so a wait also takes the site of the obtain that ends it.
    const bool waits = stint.state == LockState::waiting;
    const bool continues_hold = stint.follows_on && !waits && last_->state != LockState::waiting;
    if (stint.follows_on) stint.site = last_->site;
    for (; !marks_.empty() && marks_.front().event <= (waits ? stint.to : stint.from); marks_ = marks_.subspan(1)) {
      if (!continues_hold && (!last_ || marks_.front().event >= last_->to)) stint.site = marks_.front().site;
    }
    return last_ = stint;
  }

 private:
  std::span<const Segment> segments_;
  std::span<const Mark> marks_;
  EventIndex end_;
  std::optional<Stint> last_;
};

/// The time of one of the lock's events. An open stint ends past the last event, which gives `end`.
inline Time time_on(const LockTimeline& lock, EventIndex event, Time end) noexcept {
  return raw(event) < lock.event_count() ? lock.time_of(event) : end;
}

}  // namespace ringside::analysis
