#include "analysis/locks/blamer.hpp"

#include <algorithm>
#include <utility>

namespace ringside::analysis {
namespace {

/// A mark can still change an interval's site until this many more entries have been queued after its end.
constexpr std::uint32_t kMarksWithin = 128;
/// Past this queue length, an unfinished wait is processed with the site that it has, so that a starved waiter cannot
/// make the queue grow without bound.
constexpr std::size_t kLongestQueue = 1 << 18;

}  // namespace

Blamer::Ticket Blamer::begin_wait(Time time, Acquisition& acquisition) { return push(Step::wait, time, &acquisition); }
Blamer::Ticket Blamer::begin_block(Time time, Acquisition* acquisition) { return push(Step::block, time, acquisition); }

void Blamer::end_wait(Ticket ticket, Time time, ThreadId thread, bool is_open) {
  if (Entry* const entry = find(ticket)) entry->ended_before = next_ticket();
  queue_.push_back(
      {.from = time, .thread = thread, .ended_before = ticket, .step = is_open ? Step::end_open_wait : Step::end_wait});
}

void Blamer::end_block(Ticket ticket, Time time, std::uint32_t event, Acquisition* acquisition) {
  if (acquisition != nullptr) assign(ticket, *acquisition);
  Entry& entry = *find(ticket);
  entry.to = time;
  entry.last_event = event;
  entry.ended_before = next_ticket();
}

void Blamer::relabel(const Acquisition& acquisition) {
  for (Entry* entry = find(acquisition.latest); entry != nullptr; entry = find(entry->earlier))
    entry->site = acquisition.site;
}

void Blamer::finish(LockCost& cost) {
  sweep(true);
  for (const auto& [sites, time] : totals_) cost.blame.push_back({sites.first, sites.second, time});
  cost.holder_preempted = preempted_;
  cost.holder_asleep = asleep_;
}

Blamer::Ticket Blamer::push(Step step, Time time, Acquisition* acquisition) {
  const Ticket ticket = next_ticket();
  queue_.push_back({.from = time, .step = step});
  if (acquisition != nullptr) assign(ticket, *acquisition);
  return ticket;
}

void Blamer::assign(Ticket ticket, Acquisition& acquisition) {
  Entry& entry = *find(ticket);
  entry.thread = acquisition.thread;
  entry.site = acquisition.site;
  entry.earlier = std::exchange(acquisition.latest, ticket);
}

bool Blamer::is_final(const Entry& entry) const noexcept {
  if (entry.ended_before == Ticket::none) return entry.step == Step::wait && queue_.size() > kLongestQueue;
  return raw(next_ticket()) - raw(entry.ended_before) > kMarksWithin;
}

void Blamer::sweep(bool to_the_end) {
  for (; !queue_.empty() && (to_the_end || is_final(queue_.front())); queue_.pop_front(), ++swept_) {
    const Entry& entry = queue_.front();
    reach(entry.from);
    if (entry.step == Step::wait) {
      add_waiter(entry);
    } else if (entry.step != Step::block) {
      remove_waiter(entry);
    } else if (entry.last_event > holder_.last_event) {
      hold(entry);
    }
  }
  sweep_at_ = queue_.size() + kMarksWithin;
}

void Blamer::reach(Time time) {
  const Time from = std::exchange(now_, time);
  if (waiters_.empty() || holder_schedule_ == nullptr) return;
  holder_off_cpu_.clear();
  holder_schedule_->add_off_cpu(from, std::min(now_, holder_.to), holder_off_cpu_);
  for (const auto& [reason, part] : holder_off_cpu_)
    (class_of(reason) == SwitchReason::preempted ? preempted_ : asleep_) += times(part.time, waiters_.size());
}

// Waiters are grouped by site, so the work at a hand-off does not grow with the number of waiters.
void Blamer::hold(const Entry& entry) {
  if (entry.site != holder_.site) {
    for (auto& [site, group] : groups_) settle(site, group);
  }
  holder_ = entry;
  holder_schedule_ = schedule_.find(entry.thread);
  if (listener_ == nullptr) return;
  if (blamed_holds_.size() == blamed_holds_.capacity()) forget_old_holds();
  if (!blamed_holds_.empty()) blamed_holds_.back().to = std::min(blamed_holds_.back().to, now_);
  blamed_holds_.push_back({now_, entry.to, entry.thread, entry.site});
}

void Blamer::add_waiter(const Entry& entry) {
  const OptionalSite group =
      groups_.size() < kMostWaitingSites || groups_.contains(entry.site) ? entry.site : std::nullopt;
  waiters_[entry.thread] = {now_, entry.site, group,
                            holds_forgotten_ + std::max<std::size_t>(blamed_holds_.size(), 1) - 1};
  count(entry, group, +1);
}

void Blamer::remove_waiter(const Entry& entry) {
  const Waiter waiter = waiters_.extract(entry.thread).mapped();
  count(entry, waiter.group, -1);
  if (listener_ == nullptr || !listener_->wait) return;
  listener_->wait({{lock_, entry.thread, LockState::waiting, waiter.from, now_, waiter.site},
                   entry.step == Step::end_open_wait,
                   [&] { return main_holder_for(waiter); }});
}

void Blamer::count(const Entry& entry, OptionalSite site, int change) {
  Group& group = groups_[site];
  settle(site, group);
  group.count += change;
  if (group.count == 0) groups_.erase(site);
  if (listener_ != nullptr && listener_->waiters && entry.step != Step::end_open_wait)
    listener_->waiters(lock_, entry.thread, now_, static_cast<std::uint32_t>(waiters_.size()));
}

void Blamer::settle(OptionalSite site, Group& group) {
  const Duration time = times(elapsed(std::exchange(group.since, now_), now_), group.count);
  if (time != Duration{}) totals_[{holder_.site, site}] += time;
}

void Blamer::forget_old_holds() {
  std::size_t needed = holds_forgotten_ + blamed_holds_.size();
  for (const auto& [thread, waiter] : waiters_) needed = std::min(needed, waiter.first_hold);
  blamed_holds_.erase(blamed_holds_.begin(),
                      blamed_holds_.begin() + static_cast<std::ptrdiff_t>(needed - holds_forgotten_));
  holds_forgotten_ = needed;
  blamed_holds_.reserve(2 * (blamed_holds_.size() + waiters_.size()) + 16);
}

MainHolder Blamer::main_holder_for(const Waiter& waiter) const {
  struct Share {
    Duration total{};
    Duration longest{};
    OptionalSite site;
  };
  std::unordered_map<ThreadId, Share> shares;
  MainHolder main{holder_.thread, holder_.site};
  std::optional<ThreadId> last;
  for (std::size_t place = waiter.first_hold - holds_forgotten_; place < blamed_holds_.size(); ++place) {
    const BlamedHold& blamed = blamed_holds_[place];
    const Duration time = elapsed(std::max(blamed.from, waiter.from), std::min(blamed.to, now_));
    if (time == Duration{}) continue;
    main.held += time;
    if (std::exchange(last, blamed.thread).value_or(blamed.thread) != blamed.thread) ++main.hand_offs;
    Share& share = shares[blamed.thread];
    share = {share.total + time, std::max(share.longest, time), time > share.longest ? blamed.site : share.site};
    if (share.total > main.time) main = {blamed.thread, share.site, share.total, main.hand_offs, main.held};
  }
  return main;
}

}  // namespace ringside::analysis
