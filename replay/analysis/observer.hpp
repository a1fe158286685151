#pragma once

#include <span>

#include <ringside/lock_timeline.hpp>
#include <ringside/schedule.hpp>

#include "log/event.hpp"

namespace ringside::analysis {

/// Follows the engine's results while an analysis builds them. Calls about one lock come in order from one thread;
/// calls about different locks may come from different threads at once.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// Before the lock timelines are built, so that what the observer allocates here does not add to their memory.
  virtual void on_schedule(const Schedule& schedule) = 0;
  /// Before any lock event. The timelines are indexed by LockId, and do not move.
  virtual void on_timelines(std::span<const LockTimeline> locks) = 0;
  /// Right after the lock's timeline took the event, while its data is still in the cache. Marks are left out.
  virtual void on_lock_event(const log::Event& event) = 0;
  virtual void on_lock_finished(LockId lock) = 0;
};

}  // namespace ringside::analysis
