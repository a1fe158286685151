// What each thread was doing when the log ended, apart from what its locks already say.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/analysis.hpp"

namespace ringside::analysis {

struct LastMoments {
  /// A thread that has been still for this long is not about to be woken, nor ending together with its process.
  static constexpr Duration kQuiet{250'000'000};

  struct Noted {
    log::Event event;
    EventIndex index;
  };
  struct Thread {
    /// With no time limit, and for no particular thread.
    [[nodiscard]] bool sleeps_for_good() const { return sleep && block && block->event.other_thread() == kIdleThread; }

    std::optional<Noted> sleep;
    LockId sleep_mutex = kNoLock;  ///< Released at the very time of the sleep, as a condition variable does.
    std::optional<Noted> block;
    std::optional<Noted> exit;       ///< If that is its last event.
    std::optional<log::Event> last;  ///< Its last wait, release or other act.
    std::uint32_t process = 0;       ///< Numbered from 0.
  };
  struct Condition {
    std::set<ThreadId> notifiers;
    std::set<std::optional<SiteId>> sleep_sites;  ///< Of its sleepers at the end.
    std::set<ThreadId> peers;                     ///< Those that have slept at one of them.
    Time last_notify{INT64_MIN};
  };

  explicit LastMoments(const Analysis& analysis);

  [[nodiscard]] bool is_long_ago(Time time, ThreadId thread) const {
    return elapsed(time, process_ends[threads[raw(thread)].process]) >= kQuiet;
  }
  /// It ended by itself, well before its process did.
  [[nodiscard]] bool is_gone(ThreadId thread) const {
    return threads[raw(thread)].exit && is_long_ago(threads[raw(thread)].exit->event.time, thread);
  }

  std::vector<Thread> threads;  ///< By ThreadId.
  std::vector<Time> process_ends;
  std::map<log::ConditionId, Condition> conditions;  ///< Those that are slept on with no time limit.
};

}  // namespace ringside::analysis
