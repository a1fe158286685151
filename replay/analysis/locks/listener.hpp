#pragma once

#include <functional>
#include <optional>

#include <ringside/lock_thread.hpp>

namespace ringside::analysis {

/// A maximal interval in which a thread keeps one state on a lock, with the site of the call that led to it.
struct LockInterval {
  LockId lock{};
  ThreadId thread{};
  LockState state{};
  Time from{};
  Time to{};
  std::optional<SiteId> site;
  /// The hand-offs in which it began and ended, numbered from 1 on each lock, or zero. A blocking hold ends in a
  /// hand-off, and a hold that follows a wait begins in one.
  std::uint32_t began_in = 0;
  std::uint32_t ended_in = 0;
};

/// The thread that held the lock longest during a wait.
struct MainHolder {
  ThreadId thread{};
  std::optional<SiteId> site;  ///< The site of its longest hold.
  Duration time{};
  std::uint32_t hand_offs = 0;  ///< How often the lock went to another thread meanwhile.
  Duration held{};              ///< How long any thread held the lock. For the rest of the wait it was free.
};

struct ContendedWait {
  LockInterval interval;
  bool is_open = false;
  /// Its cost grows with the number of hand-offs. Valid only during the listener's call.
  std::function<MainHolder()> main_holder;
};

/// Callbacks for listen_to_locks(), which replays the locks in a separate pass. Any of them may be empty.
struct LockListener {
  /// The intervals of one thread on one lock come in time order.
  std::function<void(const LockInterval&)> interval;
  /// The waits on one lock come in the order in which they ended.
  std::function<void(const ContendedWait&)> wait;
  /// Called when a thread starts or stops waiting, with the new number of waiters.
  std::function<void(LockId, ThreadId, Time, std::uint32_t)> waiters;
  std::function<void(LockId)> finished;
};

}  // namespace ringside::analysis
