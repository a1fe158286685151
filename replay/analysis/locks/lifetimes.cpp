#include "analysis/locks/lifetimes.hpp"

#include <algorithm>

namespace ringside::analysis {

using log::EventKind;

Lifetimes::Lifetimes(const TimeOrder& order) : last_time_(order.last_time()) {
  if (!order.has(EventKind::exit)) return;
  order.for_each({EventKind::start, EventKind::exit}, [&](const log::Event& event, EventIndex) {
    Thread& thread = threads_[event.thread];
    thread.is_alive = event.kind() == EventKind::start;
    if (!thread.is_alive) thread.exits.push_back(event.time);
  });
}

Time Lifetimes::end_of(const LockTimeline& lock) const {
  if (threads_.empty() || lock.event_count() == 0) return last_time_;
  const Time last_event = lock.now();
  Time end = last_event;
  for (const LockThread& user : lock.threads()) {
    if (!user.owns() && !user.holds_shared() && !user.waiting_since()) continue;
    const auto found = threads_.find(user.id());
    if (found == threads_.end()) return last_time_;
    const auto exit = std::ranges::lower_bound(found->second.exits, last_event);
    if (exit != found->second.exits.end()) {
      end = std::max(end, *exit);
    } else if (found->second.is_alive) {
      return last_time_;
    }
  }
  return end;
}

}  // namespace ringside::analysis
