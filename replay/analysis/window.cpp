#include "analysis/window.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "analysis/time_order.hpp"
#include "analysis/unfinished.hpp"

namespace ringside::analysis {

using log::Event;
using log::EventKind;

void keep_between(log::Log& log, Time from, Time to) {
  const TimeOrder order(log);
  std::vector<Unfinished> threads(log.threads.size());
  std::map<CpuId, Event> entries;
  order.for_each([&](const Event& event, EventIndex) {
    if (event.time >= from) return;
    if (event.kind() == EventKind::lost_switches) entries.erase(event.cpu());
    if (event.kind() == EventKind::context_switch) entries.insert_or_assign(event.cpu(), event);
    threads[raw(event.thread)].observe(event);
    if (event.kind() == EventKind::gap) threads[raw(event.thread)].clear();
  });

  detail::GrowingArray<Event> kept;
  for (const Unfinished& thread : threads) {
    for (Event opening : thread.openings()) {
      opening.time = from;
      kept.push_back(opening);
    }
  }
  for (auto [cpu, entry] : entries) {
    entry.time = from;
    entry.thread = kIdleThread;
    if (entry.context_switch().new_thread != kIdleThread) kept.push_back(entry);
  }
  std::ranges::stable_sort(kept, {}, &Event::line);
  order.for_each([&](const Event& event, EventIndex) {
    if (event.time >= from && event.time <= to) kept.push_back(event);
  });
  log.window = {from, to, elapsed(order.first_time(), from)};
  log.events = std::move(kept);
}

}  // namespace ringside::analysis
