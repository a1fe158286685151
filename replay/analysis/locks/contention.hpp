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

/// Time that waiters at one site lost to holds taken at another. The holder's share runs on until the next has the
/// lock. Among readers it is the one that lets go last.
struct Blame {
  std::optional<SiteId> holder;
  std::optional<SiteId> waiter;
  Duration time{};
};

struct LockCost {
  Time end{};         ///< What is still open on the lock counts up to here.
  Duration lost{};    ///< In the waiting state, and in waits that never ended.
  Duration waited{};  ///< From each wait to its obtain or cancel, contended or not.
  std::uint64_t contended_obtains = 0;
  Spread waits;  ///< The finished stretches in the waiting state.
  Spread holds;  ///< Finished ones, shared too.
  std::vector<Blame> blame;
  Duration holder_preempted{};  ///< The part of `lost` during which the holder was off its CPU against its will.
  Duration holder_asleep{};     ///< The same for any other reason.
};

/// Counts the waits and holds of the selected threads.
LockCost cost_of(const LockTimeline& lock, Time end, const Schedule& schedule, const Selection& selection);

struct ContendedWait {
  ThreadId waiter{};
  Stint stint;
  ThreadId first_holder{};  ///< Who kept it out when it began.
  std::optional<SiteId> holder_site;
  bool obtains = false;    ///< It ended with the lock, and not with a cancel or the log.
  ThreadId last_holder{};  ///< Who let it in.
  EventIndex released{};   ///< When that one let go.
};

/// In the order in which they ended.
void for_each_contended_wait(const LockTimeline& lock, const std::function<void(const ContendedWait&)>& visit);

}  // namespace ringside::analysis
