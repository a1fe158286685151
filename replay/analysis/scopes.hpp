#pragma once

#include <span>
#include <vector>

#include "analysis/locks/listener.hpp"
#include "log/event_store.hpp"

namespace ringside::analysis {

struct Analysis;

/// What one instance of a scope lost in the waits for one lock that had one main holder.
struct InstanceWait {
  LockId lock{};
  ThreadId holder{};
  std::optional<SiteId> holder_site;  ///< In the wait in which it held longest.
  Duration time{};
  Duration held{};  ///< The part of `time` for which that thread had the lock.
  Duration longest_held{};
};

/// Fills in the scopes and fibers. It needs the schedule, and LockFacts::losses.
void measure_scopes(Analysis& result, std::span<const log::EventStore> losses);

}  // namespace ringside::analysis
