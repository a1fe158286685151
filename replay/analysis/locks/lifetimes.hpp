#pragma once

#include <map>
#include <vector>

#include <ringside/lock_timeline.hpp>

#include "analysis/time_order.hpp"

namespace ringside::analysis {

/// When threads exit. A dead thread's holds and waits stay open, so that its deadlock is still found, but their time
/// counts only up to its exit.
class Lifetimes {
 public:
  explicit Lifetimes(const TimeOrder& order);

  /// The exit of the last thread that holds or wants the lock, or else the end of the log.
  [[nodiscard]] Time end_of(const LockTimeline& lock) const;

 private:
  struct Thread {
    std::vector<Time> exits;  ///< Several if the thread's id is reused.
    bool is_alive = false;
  };

  std::map<ThreadId, Thread> threads_;
  Time last_time_;
};

}  // namespace ringside::analysis
