#pragma once

#include <memory>

#include <ringside/lock_timeline.hpp>

#include "log/event.hpp"

namespace ringside::analysis {

/// Follows one lock's timeline, from one thread.
class LockWatcher {
 public:
  virtual ~LockWatcher() = default;
  /// Right after the timeline took the event. Marks are left out.
  virtual void observe(const log::Event& event, LockState sender_was) = 0;
  virtual void finish() = 0;
};

/// Follows the engine while an analysis runs it, since a timeline is dropped after its lock's last event.
class Observer {
 public:
  virtual ~Observer() = default;
  /// Before the lock's first event. Several threads may call this at once.
  virtual std::unique_ptr<LockWatcher> watch(LockId lock, const LockTimeline& timeline) = 0;
};

}  // namespace ringside::analysis
