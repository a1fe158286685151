#pragma once

#include <functional>
#include <optional>

#include <ringside/lock_thread.hpp>

namespace ringside::analysis {

/// A longest stretch for which a thread keeps one state on a lock, with the site of the call that led to it.
struct Stint {
  LockId lock{};
  ThreadId thread{};
  LockState state{};
  Time from{};
  Time to{};
  std::optional<SiteId> site;
  /// Hand-offs are numbered from 1 on each lock. A blocking hold ends in one, and a hold that follows a wait began in
  /// one.
  std::uint32_t began_in = 0;
  std::uint32_t ended_in = 0;
};

/// The thread that a wait is most to be blamed on.
struct MainHolder {
  ThreadId thread{};
  std::optional<SiteId> site;  ///< Of its longest hold.
  Duration time{};
  std::uint32_t hand_offs = 0;  ///< How often the lock went to another thread meanwhile.
  Duration held{};              ///< By anybody. For the rest of the wait the lock was free.
};

struct ContendedWait {
  Stint stint;
  bool is_open = false;
  /// Takes time for each hand-off, and is valid only during the call that gives it.
  std::function<MainHolder()> main_holder;
};

/// Hears of all that happened on locks, in a pass of its own. Any of these may be empty.
struct LockListener {
  /// Those of one thread on one lock come in order.
  std::function<void(const Stint&)> stint;
  /// Those of one lock come in the order in which they ended.
  std::function<void(const ContendedWait&)> wait;
  /// When a thread starts or stops waiting, with how many then do.
  std::function<void(LockId, ThreadId, Time, std::uint32_t)> waiters;
  std::function<void(LockId)> finished;
};

}  // namespace ringside::analysis
