#include "log/range_cutter.hpp"

#include <algorithm>

namespace ringside::log {

void RangeCutter::add(const Event& event) {
  if (!first_time_) first_time_ = event.time;
  length_ = elapsed(*first_time_, event.time);
  if (length_ < range_.from) {
    if (event.kind() == EventKind::lost_switches) entries_.erase(event.cpu());
    if (event.kind() == EventKind::context_switch) entries_.insert_or_assign(event.cpu(), event);
    gaps_.admit(event, [](const Event& /*closing*/) {});
    return;
  }
  if (!is_open_) open();
  if (length_ <= range_.to && gaps_.admit(event, [&](const Event& closing) { kept_.push_back(closing); }))
    kept_.push_back(event);
}

void RangeCutter::finish(Log& log) && {
  const Duration end = std::min(length_, range_.to);
  if (range_.from > end) throw EmptyRange(length_);
  log.window = {time_at(range_.from), time_at(end), range_.from, end < length_};
  log.events = std::move(kept_);
}

Time RangeCutter::time_at(Duration offset) const noexcept {
  return static_cast<Time>(static_cast<std::uint64_t>(first_time_.value_or(Time{})) + raw(offset));
}

void RangeCutter::open() {
  is_open_ = true;
  std::vector<Event> openings = gaps_.openings();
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
