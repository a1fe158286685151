// Replays the lock events. A lock has a meter only from its first event to its last, so memory follows the locks that
// are in use at one time.
#pragma once

#include "analysis/analysis.hpp"
#include "analysis/locks/listener.hpp"

namespace ringside::analysis {

/// What later passes need from the lock pass.
struct LockFacts {
  /// True for an obtain or release that begins or ends no hold, as in recursion. It is indexed by the event's position
  /// among the events that name a lock.
  std::vector<bool> changes_no_hold;
  std::vector<std::uint8_t> has_several_users;  ///< By LockId.
  /// See Metering::losses. Each is in order of time, and empty unless the log has scopes.
  std::vector<log::EventStore> losses;
};

/// Fills in the locks, their families, and the findings that concern one lock. The schedule must be built first.
/// Locks are spread over the workers, and the result does not depend on how.
LockFacts measure_locks(Analysis& result, const support::Progress& progress, Observer* observer);

/// Replays the selected locks again, on this thread. The listener is told only about the selected threads.
void listen_to_locks(const Analysis& analysis, const LockListener& listener);

}  // namespace ringside::analysis
