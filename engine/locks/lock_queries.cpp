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

std::optional<EventIndex> LockTimeline::holding_since(ThreadId thread) const noexcept {
  const LockThread* const found = find(thread);
  if (found == nullptr || !found->has(LockThread::kOwns | LockThread::kHoldsShared)) return std::nullopt;
  return found->has(LockThread::kOwns) ? hold_event_ : found->shared_hold_event_;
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
