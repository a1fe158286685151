#include "analysis/locks/contention.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>

namespace ringside::analysis {
namespace {

struct Holder {
  ThreadId thread{};
  Stint stint;
};

/// Goes through the starts and ends of all waiting and blocking stints, in order of event.
/// It calls `observer.hold(holder)`, `begin(thread's place, stint)`, `end(the same)` and first `reach(event)`.
template <typename Observer>
void sweep(const LockTimeline& lock, Observer& observer) {
  // Steps at the same event are taken in this order: waits end, then a hold starts to block, then waits on it start.
  enum class Step : std::uint8_t { end_wait, block, wait };
  using Turn = std::tuple<EventIndex, Step, std::uint32_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  std::vector<std::pair<Stints, Stint>> threads;
  const auto queue_next = [&](std::uint32_t place) {
    std::optional<Stint> stint = threads[place].first.next();
    while (stint && stint->state == LockState::holding) stint = threads[place].first.next();
    if (!stint) return;
    threads[place].second = *stint;
    turns.emplace(stint->from, stint->state == LockState::waiting ? Step::wait : Step::block, place);
  };
  for (const LockThread& thread : lock.threads()) {
    threads.emplace_back(Stints(lock, thread), Stint{});
    queue_next(static_cast<std::uint32_t>(threads.size() - 1));
  }
  for (EventIndex blocked_until{}; !turns.empty();) {
    const auto [event, step, place] = turns.top();
    turns.pop();
    const Stint& stint = threads[place].second;
    observer.reach(event);
    if (step == Step::wait) {
      observer.begin(place, stint);
      turns.emplace(stint.to, Step::end_wait, place);
      continue;
    }
    if (step == Step::end_wait) {
      observer.end(place, stint);
    } else if (stint.to > blocked_until) {
      blocked_until = stint.to;
      observer.hold({lock.threads()[place].id(), stint});
    }
    queue_next(place);
  }
}

Duration times(Duration length, std::uint64_t count) noexcept {
  std::uint64_t product = 0;
  return Duration{__builtin_mul_overflow(raw(length), count, &product) ? ~std::uint64_t{0} : product};
}

/// Waiters are grouped by site, so the work at a hand-off does not grow with the number of waiters.
class Blamer {
 public:
  Blamer(const LockTimeline& lock, Time end, const Schedule& schedule, const Selection& selection, LockCost& cost)
      : lock_(lock), end_(end), schedule_(schedule), selection_(selection), cost_(cost) {}

  void reach(EventIndex event) {
    const Time from = std::exchange(now_, time_on(lock_, event, end_));
    if (waiter_count_ == 0 || holder_schedule_ == nullptr) return;
    OffCpu parts;
    holder_schedule_->add_off_cpu(from, std::min(now_, time_on(lock_, holder_.stint.to, end_)), parts);
    for (const auto& [reason, part] : parts) {
      (class_of(reason) == SwitchReason::preempted ? cost_.holder_preempted : cost_.holder_asleep) +=
          times(part.time, waiter_count_);
    }
  }

  void hold(const Holder& holder) {
    if (holder.stint.site != holder_.stint.site) {
      for (auto& [site, group] : waiters_) settle(site, group);
    }
    holder_ = holder;
    holder_schedule_ = schedule_.find(holder.thread);
  }

  void begin(std::uint32_t place, const Stint& stint) { count(place, stint, +1); }
  void end(std::uint32_t place, const Stint& stint) { count(place, stint, -1); }

  void finish() {
    for (const auto& [sites, time] : totals_) cost_.blame.push_back({sites.first, sites.second, time});
  }

 private:
  using Site = std::optional<SiteId>;
  struct Group {
    std::uint32_t count = 0;
    Time since{};
  };

  void count(std::uint32_t place, const Stint& stint, int change) {
    if (!selection_.has(lock_.threads()[place].id())) return;
    Group& group = waiters_[stint.site];
    settle(stint.site, group);
    waiter_count_ += change;
    group.count += change;
    if (group.count == 0) waiters_.erase(stint.site);
  }

  void settle(Site site, Group& group) {
    const Duration time = times(elapsed(std::exchange(group.since, now_), now_), group.count);
    if (time != Duration{}) totals_[{holder_.stint.site, site}] += time;
  }

  const LockTimeline& lock_;
  Time end_;
  const Schedule& schedule_;
  const Selection& selection_;
  LockCost& cost_;
  Time now_{};
  Holder holder_;
  const ThreadSchedule* holder_schedule_ = nullptr;
  std::uint32_t waiter_count_ = 0;
  std::map<Site, Group> waiters_;
  std::map<std::pair<Site, Site>, Duration> totals_;
};

class WaitLister {
 public:
  WaitLister(const LockTimeline& lock, const std::function<void(const ContendedWait&)>& visit)
      : lock_(lock), visit_(visit), first_holders_(lock.threads().size()) {}

  void reach(EventIndex /*event*/) {}
  void hold(const Holder& holder) { holder_ = holder; }
  void begin(std::uint32_t place, const Stint& /*stint*/) { first_holders_[place] = holder_; }
  void end(std::uint32_t place, const Stint& stint) {
    const Holder& first = first_holders_[place];
    const std::span<const Segment> segments = lock_.threads()[place].segments();
    const bool obtains = std::ranges::binary_search(segments, stint.to, {}, &Segment::from);
    visit_({lock_.threads()[place].id(), stint, first.thread, first.stint.site, obtains, holder_.thread,
            holder_.stint.to});
  }

 private:
  const LockTimeline& lock_;
  const std::function<void(const ContendedWait&)>& visit_;
  Holder holder_;
  std::vector<Holder> first_holders_;
};

using Lengths = detail::GrowingArray<Duration>;

void measure(const LockTimeline& lock, const LockThread& thread, Lengths& waits, Lengths& holds, LockCost& cost) {
  Stints stints(lock, thread);
  EventIndex hold_from{};
  std::optional<Stint> last;
  do {
    const std::optional<Stint> stint = stints.next();
    const bool holds_now = stint && stint->state != LockState::waiting;
    const bool holds_on = holds_now && stint->follows_on;
    const bool was_waiting = last && last->state == LockState::waiting;
    if (last && raw(last->to) < lock.event_count() && (was_waiting || !holds_on)) {
      (was_waiting ? waits : holds)
          .push_back(elapsed(lock.time_of(was_waiting ? last->from : hold_from), lock.time_of(last->to)));
    }
    if (holds_on && was_waiting) ++cost.contended_obtains;
    if (holds_now && (!holds_on || was_waiting)) hold_from = stint->from;
    last = stint;
  } while (last);
}

}  // namespace

LockCost cost_of(const LockTimeline& lock, Time end, const Schedule& schedule, const Selection& selection) {
  LockCost cost{.end = end};
  Lengths waits;
  Lengths holds;
  bool can_blame = !schedule.threads().empty();
  for (const LockThread& thread : lock.threads()) {
    can_blame |= !thread.marks().empty();
    if (!selection.has(thread.id())) continue;
    cost.lost += thread.lost_time(end);
    cost.waited += thread.wait_time();
    measure(lock, thread, waits, holds, cost);
  }
  cost.waits = spread_of(waits);
  cost.holds = spread_of(holds);
  if (can_blame && cost.lost != Duration{}) {
    Blamer blamer(lock, end, schedule, selection, cost);
    sweep(lock, blamer);
    blamer.finish();
  }
  return cost;
}

void for_each_contended_wait(const LockTimeline& lock, const std::function<void(const ContendedWait&)>& visit) {
  if (!lock.figures().contended) return;
  WaitLister lister(lock, visit);
  sweep(lock, lister);
}

}  // namespace ringside::analysis
