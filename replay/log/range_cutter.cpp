#include "log/range_cutter.hpp"

#include <algorithm>

namespace ringside::log {

void RangeCutter::add(const Event& event) {
  if (!first_time_) first_time_ = event.time;
  length_ = elapsed(*first_time_, event.time);
  if (length_ < range_.from) {
    follow_scheduler(event);
    gaps_.admit(event, [](const Event& /*closing*/) {});
    return;
  }
  if (!is_open_) open();
  if (length_ > range_.to) ++past_end_;
  if (length_ <= range_.to && gaps_.admit(event, [&](const Event& closing) { kept_.push_back(closing); }))
    kept_.push_back(event);
}

void RangeCutter::finish(Log& log) && {
  const Duration end = std::min(length_, range_.to);
  if (range_.from > end) throw EmptyRange(length_);
  log.window = {time_at(range_.from), time_at(end), range_.from, end < length_};
  log.off_cpu_at_start = std::move(off_cpu_);
  log.events = std::move(kept_);
}

Time RangeCutter::time_at(Duration offset) const noexcept {
  return static_cast<Time>(static_cast<std::uint64_t>(first_time_.value_or(Time{})) + raw(offset));
}

void RangeCutter::follow_scheduler(const Event& event) {
  if (event.kind() == EventKind::lost_switches) {
    entries_.erase(event.cpu());
    off_cpu_.clear();
  } else if (event.kind() == EventKind::context_switch) {
    const ContextSwitch change = event.context_switch();
    entries_.insert_or_assign(change.cpu, event);
    if (change.old_thread != kIdleThread && change.reason != SwitchReason::exited)
      off_cpu_[change.old_thread] = {change.reason};
    off_cpu_.erase(change.new_thread);
  } else if (event.kind() == EventKind::wake && off_cpu_.contains(event.other_thread())) {
    off_cpu_[event.other_thread()].is_woken = true;
  }
}

void RangeCutter::open() {
  is_open_ = true;
  std::vector<Event> openings = gaps_.carried();
  for (auto [cpu, entry] : entries_) {
    entry.thread = kIdleThread;
    if (entry.context_switch().new_thread != kIdleThread) openings.push_back(entry);
  }
  std::ranges::stable_sort(openings, {}, &Event::line);
  for (Event& opening : openings) {
    opening.time = time_at(range_.from);
    kept_.push_back(opening);
  }
}

}  // namespace ringside::log
