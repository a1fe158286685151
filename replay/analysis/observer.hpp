#pragma once

#include <memory>

#include <ringside/lock_timeline.hpp>

#include "log/event.hpp"

namespace ringside::analysis {

/// Observes one lock's timeline. All calls come from one thread.
class LockWatcher {
 public:
  virtual ~LockWatcher() = default;
  /// Called right after the timeline has taken the event, but not for marks.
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
