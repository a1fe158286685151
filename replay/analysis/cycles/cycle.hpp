#pragma once

#include <optional>
#include <vector>

#include <ringside/types.hpp>

#include "log/finding.hpp"

namespace ringside::analysis {

/// A thread that holds one lock and waits for another, which the next step's thread holds.
struct CycleStep {
  ThreadId thread{};
  LockId held{};
  LockId wanted{};
  EventIndex wait = log::kNoEvent;  ///< In the log.
  EventIndex hold = log::kNoEvent;  ///< The obtain, in the log.
  std::optional<SiteId> wait_site;
  std::optional<SiteId> hold_site;
};
using Cycle = std::vector<CycleStep>;

}  // namespace ringside::analysis
