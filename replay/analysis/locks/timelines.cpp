#include "analysis/locks/timelines.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/locks/lifetimes.hpp"
#include "analysis/parallel.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;
using log::Finding;
using log::FindingKind;

FindingKind finding_kind_of(LockAnomaly anomaly) {
  if (anomaly == LockAnomaly::overlap) return FindingKind::overlap;
  return anomaly == LockAnomaly::foreign_release ? FindingKind::foreign_release : FindingKind::unmatched_release;
}

// The engine numbers events for each lock, and a finding needs the index in the log. This pass converts one to the
// other. It runs only when there are findings, so a clean log needs no table of the two numberings.
void locate_other_holds(const log::Log& log, const TimeOrder& order, std::span<Finding> findings) {
  std::vector<std::vector<Finding*>> wanted(log.locks.size());
  for (Finding& finding : findings) {
    if (finding.other_event != log::kNoEvent) wanted[raw(log.event(finding.event).lock())].push_back(&finding);
  }
  for (std::vector<Finding*>& list : wanted) std::ranges::sort(list, std::greater{}, &Finding::other_event);
  std::vector<std::uint32_t> counts(log.locks.size());
  order.for_each([&](const Event& event, EventIndex index) {
    if (!event.is_lock_event()) return;
    const EventIndex number{counts[raw(event.lock())]++};
    for (std::vector<Finding*>& list = wanted[raw(event.lock())]; !list.empty() && list.back()->other_event == number;
         list.pop_back()) {
      list.back()->other_event = index;
    }
  });
}

/// One worker's part of the locks.
struct alignas(64) Share {
  std::uint64_t events = 0;
  std::vector<Finding> findings;
};

/// Gives each lock to a share. The busiest locks go first, each to the share with the fewest events so far.
std::vector<std::uint8_t> divide(const log::Log& log, std::span<Share> shares) {
  std::vector<std::uint8_t> share_of(log.locks.size());
  if (shares.size() == 1) return share_of;
  constexpr std::uint32_t kSampleStep = 61;
  std::vector<std::uint32_t> weights(log.locks.size());
  for (std::uint32_t index = 0; index < log.events.size(); index += kSampleStep) {
    if (log.events[index].names_a_lock()) weights[raw(log.events[index].lock())] += kSampleStep;
  }
  std::vector<std::uint32_t> locks(log.locks.size());
  std::iota(locks.begin(), locks.end(), 0);
  std::ranges::stable_sort(locks, std::greater{}, [&](std::uint32_t lock) { return weights[lock]; });
  for (const std::uint32_t lock : locks) {
    const auto lightest = std::ranges::min_element(shares, {}, &Share::events);
    lightest->events += weights[lock] + 1;
    share_of[lock] = static_cast<std::uint8_t>(lightest - shares.begin());
  }
  return share_of;
}

void apply(const Event& event, EventIndex index, Analysis& result, Observer* observer, std::vector<Finding>& findings) {
  LockTimeline& lock = result.locks[raw(event.lock())];
  if (event.kind() != EventKind::mark) {
    const LockOutcome outcome = lock.append(event.time, event.thread, event.lock_verb());
    if (observer != nullptr) observer->on_lock_event(event);
    const auto is_excused = [&] {
      if (outcome.anomaly != LockAnomaly::overlap) return result.order.is_gap(index);
      return result.log.declaration_of(event.lock()).value_or(log::LockDeclaration{}).late_release;
    };
    if (outcome.anomaly != LockAnomaly::none && !is_excused()) {
      const bool has_other = outcome.anomaly != LockAnomaly::unmatched_release;
      findings.push_back(
          {finding_kind_of(outcome.anomaly), event.line, index, has_other ? outcome.other_hold : log::kNoEvent});
    }
  }
  const std::optional<SiteId> site = event.site();
  const bool marks = event.is_wait() || event.is_obtain() || event.kind() == EventKind::mark;
  if (site && marks && !lock.mark(event.thread, *site))
    findings.push_back({FindingKind::orphan_mark, event.line, index});
}

}  // namespace

void build_timelines(Analysis& result, const support::Progress& progress, Observer* observer) {
  // Each share reads the whole log to find its events, so more of them would gain little.
  constexpr std::size_t kMostShares = 8;
  constexpr std::uint32_t kLeastEventsToShare = 100'000;
  const log::Log& log = result.log;
  result.locks.resize(log.locks.size());
  result.costs.resize(log.locks.size());
  std::vector<Share> shares(log.events.size() < kLeastEventsToShare ? 1 : std::min(worker_count(), kMostShares));
  const std::vector<std::uint8_t> share_of = divide(log, shares);

  const Lifetimes lifetimes(result.order);
  if (observer != nullptr) observer->on_timelines(result.locks);
  run_in_parallel(shares.size(), [&](std::size_t share) {
    result.order.for_each(
        [&](const Event& event, EventIndex index) {
          if (event.names_a_lock() && share_of[raw(event.lock())] == share)
            apply(event, index, result, observer, shares[share].findings);
        },
        "replaying", share == 0 ? progress : support::Progress());
    for (std::uint32_t lock = 0; lock < share_of.size(); ++lock) {
      if (share_of[lock] != share) continue;
      if (observer != nullptr) observer->on_lock_finished(LockId{lock});
      result.costs[lock] =
          cost_of(result.locks[lock], lifetimes.end_of(result.locks[lock]), result.schedule, result.selection);
    }
  });

  std::vector<Finding> findings;
  for (const Share& share : shares) findings.insert(findings.end(), share.findings.begin(), share.findings.end());
  if (findings.empty()) return;
  std::ranges::stable_sort(findings, {}, &Finding::event);
  locate_other_holds(log, result.order, findings);
  result.findings.insert(result.findings.end(), findings.begin(), findings.end());
}

}  // namespace ringside::analysis
