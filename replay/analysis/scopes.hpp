#pragma once

#include <span>
#include <vector>

#include "analysis/locks/listener.hpp"
#include "log/event_store.hpp"

namespace ringside::analysis {

struct Analysis;

/// The time that one instance of a scope lost to one lock, over the waits that had the same main holder.
struct InstanceWait {
  LockId lock{};
  ThreadId holder{};
  std::optional<SiteId> holder_site;  ///< From the wait in which that thread held the lock longest.
  Duration time{};
  Duration held{};  ///< The part of `time` for which that thread had the lock.
  Duration longest_held{};
};

/// Fills in the scopes and fibers. It needs the schedule, and LockFacts::losses.
void measure_scopes(Analysis& result, std::span<const log::EventStore> losses);

}  // namespace ringside::analysis
