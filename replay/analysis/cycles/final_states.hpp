// What each thread was doing when the log ended, beyond its waits and holds on locks.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::analysis {

struct FinalStates {
  /// A thread that has slept this long is assumed not to be about to wake.
  /// A thread that exited this long before its process is assumed to have exited by itself.
  static constexpr Duration kQuiet{250'000'000};

  struct IndexedEvent {
    log::Event event;
    EventIndex index;
  };
  struct Thread {
    /// Whether it sleeps with no time limit, and waits for no particular thread.
    [[nodiscard]] bool sleeps_indefinitely() const {
      return sleep && block && block->event.other_thread() == kIdleThread;
    }

    std::optional<IndexedEvent> sleep;
    /// The lock that it released at the time of the sleep: a condition variable's mutex.
    LockId sleep_mutex = kNoLock;
    std::optional<IndexedEvent> block;
    std::optional<IndexedEvent> exit;  ///< Set if the exit is its last event.
    std::optional<log::Event> last;    ///< Its last event other than an exit, of the kinds that are tracked.
    std::uint32_t process = 0;         ///< Numbered from 0.
  };
  struct Condition {
    std::set<ThreadId> notifiers;
    std::set<std::optional<SiteId>> sleep_sites;  ///< Where its sleepers are at the end of the log.
    std::set<ThreadId> peers;                     ///< The threads that have ever slept on it at one of those sites.
    Time last_notify{INT64_MIN};
  };

  explicit FinalStates(const Analysis& analysis);

  [[nodiscard]] bool is_long_ago(Time time, ThreadId thread) const {
    return elapsed(time, process_ends[threads[raw(thread)].process]) >= kQuiet;
  }
  /// Whether the thread exited well before its process did.
  [[nodiscard]] bool is_gone(ThreadId thread) const {
    return threads[raw(thread)].exit && is_long_ago(threads[raw(thread)].exit->event.time, thread);
  }

  std::vector<Thread> threads;  ///< By ThreadId.
  std::vector<Time> process_ends;
  std::map<log::ConditionId, Condition> conditions;  ///< Only those with a thread in an untimed sleep at the end.
};

}  // namespace ringside::analysis
