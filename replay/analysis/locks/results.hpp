// What locks cost, and whose fault that was.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <ringside/lock_timeline.hpp>

#include "analysis/spread.hpp"

namespace ringside::analysis {

/// Time that waiters at one site lost to holds taken at another. A holder is blamed until the next thread has the lock,
/// so the hand-off counts too. Of several readers, the one that releases last is blamed.
struct Blame {
  std::optional<SiteId> holder;
  std::optional<SiteId> waiter;
  Duration time{};
};

/// The cost of a lock to the selected threads.
struct LockCost {
  /// By time lost, then time waited, then time held.
  [[nodiscard]] std::tuple<Duration, Duration, Duration> rank() const noexcept { return {lost, waited, held}; }

  Duration lost{};    ///< In the waiting state, and in waits that never ended.
  Duration waited{};  ///< From each wait to its obtain or cancel, contended or not.
  Duration held{};    ///< By all threads, exclusively or shared, unfinished holds included.
  std::uint64_t obtains = 0;
  std::uint64_t contended_obtains = 0;
  std::uint64_t open_waits = 0;
  Spread waits;                 ///< Of finished intervals in the waiting state.
  Spread holds;                 ///< Of finished holds, including shared ones.
  std::vector<Blame> blame;     ///< In order of their sites.
  Duration holder_preempted{};  ///< The part of `lost` during which the holder was preempted.
  Duration holder_asleep{};     ///< The part during which it was off its CPU for any other reason.
};

/// One thread on one lock, after that lock's last event.
struct LockUser {
  ThreadId id{};
  std::uint32_t waits = 0;
  Duration wait_time{};
  Duration lost{};
  Time first_time{};
  Time last_time{};
  std::optional<Time> waiting_since;
  std::optional<Time> holding_since;
  bool owns = false;
  bool holds_shared = false;
  bool wants_exclusively = false;
  bool wants_shared = false;
};

struct LockResult {
  LockId id{};
  Time end{};  ///< Unfinished holds and waits count up to this time.
  LockFigures figures;
  LockCost cost;
  std::vector<LockUser> users;  ///< In order of their first event.
  bool is_selected = false;     ///< False too when only unselected threads used it.
  bool is_open = false;         ///< A thread still holds or wants it.
  bool had_foreign_release = false;
};

/// Selected locks come first.
inline bool is_costlier(const LockResult& left, const LockResult& right) noexcept {
  return std::tuple(right.is_selected, right.cost.rank(), left.id) <
         std::tuple(left.is_selected, left.cost.rank(), right.id);
}

/// The selected locks whose names differ only in a suffix such as `#2`.
struct LockFamily {
  std::string name;
  LockId first{};
  std::uint64_t locks = 0;
  LockCost cost;
  Duration hold{};
  Duration shared_hold{};
  std::uint32_t max_waiters = 0;
  bool contended = false;
  bool misses_a_hold = false;         ///< A release had no obtain.
  std::map<ThreadId, Duration> lost;  ///< Has an entry for every selected thread that used one of the locks.
};

/// Numbers of rows in three tables: locks, threads' lost time, and blame.
struct RowCounts {
  void operator+=(const RowCounts& more) noexcept {
    families += more.families;
    losses += more.losses;
    blames += more.blames;
  }

  std::size_t families = 0;
  std::size_t losses = 0;
  std::size_t blames = 0;
};

}  // namespace ringside::analysis
