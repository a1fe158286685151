#include <algorithm>

#include <ringside/lock_timeline.hpp>

namespace ringside {

LockFigures LockTimeline::figures() const noexcept {
  return {.hold = owners_.occupancy(),
          .wait = exclusive_wanters_.occupancy(),
          .shared_hold = shared_holders_.occupancy(),
          .shared_wait = shared_wanters_.occupancy(),
          .obtains = obtains_,
          .max_waiters = max_waiters_,
          .contended = contended_};
}

std::optional<Ownership> LockTimeline::ownership_at(Time time) const noexcept {
  const Moment* const later = std::ranges::upper_bound(moments_, time, {}, &Moment::time);
  if (later == moments_.begin()) return std::nullopt;
  return ownership_after(EventIndex{static_cast<std::uint32_t>(later - moments_.begin() - 1)});
}

Duration LockTimeline::lost_time(const LockThread& thread, Time end) const noexcept {
  const std::optional<Time> since = thread.waiting_since();
  if (!since) return thread.closed_waiting_time_;
  const bool only_reads = thread.holds_shared() && owner_ == kNobody;
  const Time state_since = only_reads ? std::max(thread.state_since_, readers_changed_at_) : thread.state_since_;
  return thread.closed_waiting_time_ +
         elapsed(thread.state_ == LockState::waiting ? state_since : std::max(*since, state_since), end);
}

std::span<const Segment> LockTimeline::segments_between(ThreadId thread, Time from, Time to) const noexcept {
  const LockThread* const found = find(thread);
  if (found == nullptr || to < from) return {};
  const std::span<const Segment> all = found->segments();
  return {std::ranges::partition_point(all,
                                       [&](const Segment& segment) {
                                         const std::optional<EventIndex> closed_by = segment.to();
                                         return closed_by && time_of(*closed_by) < from;
                                       }),
          std::ranges::partition_point(all, [&](const Segment& segment) { return time_of(segment.from()) <= to; })};
}

}  // namespace ringside
