#include "analysis/cycles/cycles.hpp"

#include <algorithm>

#include "analysis/cycles/deadlock.hpp"
#include "analysis/cycles/lock_order.hpp"
#include "analysis/cycles/step_events.hpp"

namespace ringside::analysis {

using log::EventKind;
using log::FindingKind;

void find_cycles(Analysis& analysis, const LockFacts& facts) {
  analysis.cycles = find_deadlocks(analysis);
  const std::size_t deadlocks = analysis.cycles.size();
  if (analysis.order.has(EventKind::wait) || analysis.order.has(EventKind::wait_shared))
    find_lock_orders(analysis, facts);
  if (analysis.cycles.empty()) return;
  locate_step_events(analysis, deadlocks);
  for (std::uint32_t number = 0; number < analysis.cycles.size(); ++number) {
    Cycle& cycle = analysis.cycles[number];
    std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, &CycleStep::wait));
    const EventIndex closing_wait = std::ranges::max(cycle, {}, &CycleStep::wait).wait;
    analysis.findings.push_back({.kind = number < deadlocks ? FindingKind::deadlock : FindingKind::lock_order,
                                 .line = analysis.log.event(closing_wait).line,
                                 .event = closing_wait,
                                 .other_event = cycle.front().wait,
                                 .cycle = number});
  }
}

}  // namespace ringside::analysis
