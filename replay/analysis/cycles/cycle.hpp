#pragma once

#include <optional>
#include <vector>

#include <ringside/types.hpp>

#include "log/finding.hpp"

namespace ringside::analysis {

inline constexpr LockId kNoLock{~std::uint32_t{0}};

/// What keeps a thread from going on.
enum class Obstacle : std::uint8_t {
  holder,       ///< Another thread holds the lock that it wants.
  writer,       ///< It wants to read a lock that prefers writers, and one is waiting.
  retaking,     ///< It sleeps on a condition, and cannot leave without that condition's mutex.
  thread,       ///< It joins another, or needs a static that another is initialising.
  no_waker,     ///< It sleeps with no time limit, and no thread that could wake it can run.
  exited,       ///< It exited without releasing the lock.
  left_behind,  ///< The holder of the lock that it wants stayed in the parent at a fork.
};

/// One thread of a cycle. It waits for the next step's thread, and may hold the lock that the previous step wants.
struct CycleStep {
  ThreadId thread{};
  LockId held = kNoLock;
  LockId wanted = kNoLock;
  EventIndex wait = log::kNoEvent;  ///< In the log.
  EventIndex hold = log::kNoEvent;  ///< The obtain, in the log.
  std::optional<SiteId> wait_site;
  std::optional<SiteId> hold_site;
  Obstacle obstacle = Obstacle::holder;
};
using Cycle = std::vector<CycleStep>;

}  // namespace ringside::analysis
