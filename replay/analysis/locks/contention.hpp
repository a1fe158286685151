// What one lock cost, and whose fault that was.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <ringside/lock_timeline.hpp>
#include <ringside/schedule.hpp>

#include "analysis/locks/stints.hpp"
#include "analysis/selection.hpp"
#include "analysis/spread.hpp"

namespace ringside::analysis {

/// Time that waiters at one site lost to holds taken at another. A holder is blamed until the next thread has the lock,
/// so the hand-off counts too. Of several readers, the one that releases last is blamed.
struct Blame {
  std::optional<SiteId> holder;
  std::optional<SiteId> waiter;
  Duration time{};
};

struct LockCost {
  Time end{};         ///< Unfinished holds and waits count up to this time.
  Duration lost{};    ///< In the waiting state, and in waits that never ended.
  Duration waited{};  ///< From each wait to its obtain or cancel, contended or not.
  std::uint64_t contended_obtains = 0;
  Spread waits;  ///< The finished stretches in the waiting state.
  Spread holds;  ///< Finished ones, shared too.
  std::vector<Blame> blame;
  Duration holder_preempted{};  ///< The part of `lost` during which the holder was preempted.
  Duration holder_asleep{};     ///< The part during which it was off its CPU for any other reason.
};

/// Counts the waits and holds of the selected threads.
LockCost cost_of(const LockTimeline& lock, Time end, const Schedule& schedule, const Selection& selection);

struct ContendedWait {
  ThreadId waiter{};
  Stint stint;
  ThreadId first_holder{};  ///< The holder when the wait began.
  std::optional<SiteId> holder_site;
  bool obtains = false;    ///< False if it was cancelled, or the log ended first.
  ThreadId last_holder{};  ///< The holder when the wait ended.
  EventIndex released{};   ///< The last holder's release.
};

/// In the order in which they ended.
void for_each_contended_wait(const LockTimeline& lock, const std::function<void(const ContendedWait&)>& visit);

}  // namespace ringside::analysis
