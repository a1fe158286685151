// Attributes one lock's lost time to pairs of a holder's site and a waiter's site.
//
// The site to blame may be known only later: a site is often marked after the lock is obtained, and among readers the
// one that releases last is blamed. So contended intervals are queued until they have ended and can no longer change,
// and are then processed in order of their starts.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include <ringside/schedule.hpp>

#include "analysis/locks/listener.hpp"
#include "analysis/locks/results.hpp"

namespace ringside::analysis {

class Blamer {
 public:
  using OptionalSite = std::optional<SiteId>;
  /// An interval's position in the queue, from 1.
  enum class Ticket : std::uint32_t { none, last = UINT32_MAX };
  /// Waiters at further sites are grouped as having no site. A convoy would otherwise blame every site on every other.
  static constexpr std::size_t kMostWaitingSites = 128;

  /// One thread's wait and the hold that follows, which share a site.
  struct Acquisition {
    ThreadId thread{};
    OptionalSite site;
    Ticket latest = Ticket::none;  ///< Its latest interval, which links to the earlier ones.
  };

  Blamer(LockId lock, const Schedule& schedule, const LockListener* listener) noexcept
      : lock_(lock), schedule_(schedule), listener_(listener) {}

  Ticket begin_wait(Time time, Acquisition& acquisition);
  void end_wait(Ticket ticket, Time time, ThreadId thread, bool is_open = false);
  /// `acquisition` may be null, and be passed to end_block() instead.
  Ticket begin_block(Time time, Acquisition* acquisition);
  void end_block(Ticket ticket, Time time, std::uint32_t event, Acquisition* acquisition = nullptr);
  /// Call after the acquisition's site has changed.
  void relabel(const Acquisition& acquisition);

  void catch_up() {
    if (queue_.size() >= sweep_at_) sweep(false);
  }
  /// Every interval must have ended.
  void finish(LockCost& cost);

 private:
  enum class Step : std::uint8_t { wait, end_wait, end_open_wait, block };
  struct Entry {
    Time from{};
    Time to{};
    OptionalSite site;
    ThreadId thread{};
    Ticket earlier = Ticket::none;
    std::uint32_t last_event = 0;
    Ticket ended_before = Ticket::none;  ///< The value of next_ticket() when the interval ended.
    Step step{};
  };
  struct Group {
    std::uint32_t count = 0;
    Time since{};
  };
  struct Waiter {
    Time from{};
    OptionalSite site;
    OptionalSite group;
    std::size_t first_hold = 0;
  };
  struct BlamedHold {
    Time from;
    Time to;
    ThreadId thread;
    OptionalSite site;
  };

  [[nodiscard]] Ticket next_ticket() const noexcept {
    return Ticket{static_cast<std::uint32_t>(swept_ + queue_.size() + 1)};
  }
  Entry* find(Ticket ticket) noexcept { return raw(ticket) > swept_ ? &queue_[raw(ticket) - swept_ - 1] : nullptr; }
  Ticket push(Step step, Time time, Acquisition* acquisition);
  void assign(Ticket ticket, Acquisition& acquisition);
  [[nodiscard]] bool is_final(const Entry& entry) const noexcept;

  void sweep(bool to_the_end);
  void reach(Time time);
  void hold(const Entry& entry);
  void add_waiter(const Entry& entry);
  void remove_waiter(const Entry& entry);
  void count(const Entry& entry, OptionalSite site, int change);
  void settle(OptionalSite site, Group& group);
  void forget_old_holds();
  [[nodiscard]] MainHolder main_holder_for(const Waiter& waiter) const;

  LockId lock_;
  const Schedule& schedule_;
  const LockListener* listener_;
  std::deque<Entry> queue_;
  std::uint32_t swept_ = 0;
  std::size_t sweep_at_ = 0;

  Time now_{};
  Entry holder_;
  const ThreadSchedule* holder_schedule_ = nullptr;
  std::unordered_map<ThreadId, Waiter> waiters_;
  std::map<OptionalSite, Group> groups_;
  std::map<std::pair<OptionalSite, OptionalSite>, Duration> totals_;
  OffCpu holder_off_cpu_;
  Duration preempted_{};
  Duration asleep_{};
  std::vector<BlamedHold> blamed_holds_;  ///< Kept only when there is a listener.
  std::size_t holds_forgotten_ = 0;
};

}  // namespace ringside::analysis
