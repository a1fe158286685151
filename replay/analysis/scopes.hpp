#pragma once

#include <span>
#include <vector>

#include "analysis/locks/listener.hpp"
#include "log/event_store.hpp"

namespace ringside::analysis {

struct Analysis;

/// What one instance of a scope lost to one lock and holder.
struct InstanceWait {
  LockId lock{};
  ThreadId holder{};
  std::optional<SiteId> holder_site;
  Duration time{};
};

/// Fills in the scopes and fibers. It needs the schedule, and LockFacts::losses.
void measure_scopes(Analysis& result, std::span<const log::EventStore> losses);

}  // namespace ringside::analysis
