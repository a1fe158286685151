#include "analysis/cycles/step_events.hpp"

#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;

/// Reads the events of one step's thread on its two locks, and picks out the wait and the latest obtain before it.
/// The search has already established that the lock is held. A deadlock's step gets the
/// thread's last wait and last obtain.
class StepLocator {
 public:
  StepLocator(CycleStep& step, bool takes_last) : step_(&step), takes_last_(takes_last) {}

  void observe(const Event& event, EventIndex index) {
    const bool waits = event.is_wait();
    const bool obtains = event.is_obtain();
    const bool marks = event.kind() == EventKind::mark;
    if (event.lock() == step_->wanted && step_->obstacle != Obstacle::retaking) {
      if (waits && (takes_last_ || index == step_->wait)) {
        step_->wait = index;
        step_->wait_site.reset();
        has_waited_ = wait_may_be_marked_ = true;
      } else if (!obtains && !marks) {
        wait_may_be_marked_ = false;
      }
      if (wait_may_be_marked_ && !step_->wait_site) step_->wait_site = event.site();
    }
    if (event.lock() != step_->held || (has_waited_ && !takes_last_)) return;
    if (obtains) {
      step_->hold = index;
      step_->hold_site = event.site() ? event.site() : site_of_wait_;
    }
    if (marks && !is_waiting_) step_->hold_site = event.site();
    if (!marks) is_waiting_ = waits;
    site_of_wait_ = is_waiting_ ? event.site() : std::nullopt;
  }

 private:
  CycleStep* step_;
  bool takes_last_;
  bool has_waited_ = false;
  bool wait_may_be_marked_ = false;
  bool is_waiting_ = false;
  std::optional<SiteId> site_of_wait_;
};

}  // namespace

void locate_step_events(Analysis& analysis, std::size_t deadlocks) {
  std::vector<StepLocator> locators;
  std::multimap<std::pair<LockId, ThreadId>, std::size_t> watchers;
  std::vector<bool> is_watched(analysis.log.locks.size());
  for (std::size_t number = 0; number < analysis.cycles.size(); ++number) {
    for (CycleStep& step : analysis.cycles[number]) {
      watchers.insert({{step.held, step.thread}, locators.size()});
      if (step.wanted != step.held) watchers.insert({{step.wanted, step.thread}, locators.size()});
      for (const LockId lock : {step.held, step.wanted}) {
        if (lock != kNoLock) is_watched[raw(lock)] = true;
      }
      locators.emplace_back(step, number < deadlocks);
    }
  }
  analysis.order.for_each(log::Kinds::of_locks(), [&](const Event& event, EventIndex index) {
    if (!is_watched[raw(event.lock())]) return;
    for (auto [watcher, end] = watchers.equal_range({event.lock(), event.thread}); watcher != end; ++watcher) {
      locators[watcher->second].observe(event, index);
    }
  });
}

}  // namespace ringside::analysis
