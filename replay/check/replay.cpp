#include "check/replay.hpp"

#include <algorithm>
#include <utility>

#include <ringside/schedule_builder.hpp>

#include "check/clock_replay.hpp"
#include "check/expectations.hpp"
#include "check/lock_invariants.hpp"
#include "check/ring_replay.hpp"
#include "check/sched_invariants.hpp"
#include "check/spin_replay.hpp"

namespace ringside::check {
namespace {

using log::Event;
using log::EventKind;
using log::Finding;
using log::FindingKind;

FindingKind finding_kind_of(LockAnomaly anomaly) {
  if (anomaly == LockAnomaly::overlap) return FindingKind::overlap;
  return anomaly == LockAnomaly::foreign_release ? FindingKind::foreign_release : FindingKind::unmatched_release;
}

// The engine names the other hold by its number on the lock. One more pass finds those events in the log, which
// spares every clean log a table from one numbering to the other.
void locate_other_holds(const log::Log& log, const TimeOrder& order, std::span<Finding> findings) {
  std::vector<std::vector<Finding*>> wanted(log.locks.size());
  for (Finding& finding : findings) {
    if (finding.other_event != log::kNoEvent) wanted[raw(log.event(finding.event).lock())].push_back(&finding);
  }
  for (std::vector<Finding*>& list : wanted) std::ranges::sort(list, std::greater{}, &Finding::other_event);
  std::vector<std::uint32_t> counts(log.locks.size());
  order.for_each([&](const Event& event, EventIndex index) {
    if (event.kind() >= EventKind::mark) return;
    const EventIndex number{counts[raw(event.lock())]++};
    for (std::vector<Finding*>& list = wanted[raw(event.lock())]; !list.empty() && list.back()->other_event == number;
         list.pop_back()) {
      list.back()->other_event = index;
    }
  });
}

void replay_locks(Replay& result, const log::Progress& progress) {
  const TimeOrder& order = result.order;
  const log::Log& log = result.log;
  result.locks.resize(log.locks.size());
  std::vector<bool> releases_late(log.locks.size());
  for (const auto& [lock, declaration] : log.declarations) releases_late[raw(lock)] = declaration.late_release;

  std::vector<Finding> findings;
  LockAuditor auditor(log, result.locks, result.failures);
  order.for_each(
      [&](const Event& event, EventIndex index) {
        if (!event.names_a_lock()) return;
        LockTimeline& lock = result.locks[raw(event.lock())];
        if (event.kind() != EventKind::mark) {
          const LockOutcome outcome = lock.append(event.time, event.thread, event.lock_verb());
          auditor.observe(event);
          if (outcome.anomaly != LockAnomaly::none &&
              !(outcome.anomaly == LockAnomaly::overlap ? releases_late[raw(event.lock())] : order.is_gap(index))) {
            const bool has_other = outcome.anomaly != LockAnomaly::unmatched_release;
            findings.push_back(
                {finding_kind_of(outcome.anomaly), event.line, index, has_other ? outcome.other_hold : log::kNoEvent});
          }
        }
        const std::optional<SiteId> site = event.site();
        const bool marks = event.kind() <= EventKind::obtain_shared || event.kind() == EventKind::mark;
        if (site && marks && !lock.mark(event.thread, *site))
          findings.push_back({FindingKind::orphan_mark, event.line, index});
      },
      "replaying", progress);
  auditor.finish();
  if (findings.empty()) return;
  locate_other_holds(log, order, findings);
  result.findings.insert(result.findings.end(), findings.begin(), findings.end());
}

void replay_switches(Replay& result) {
  const TimeOrder& order = result.order;
  ScheduleBuilder builder;
  order.for_each([&](const Event& event, EventIndex index) {
    if (event.kind() == EventKind::context_switch) builder.add_switch(event.context_switch(), index);
    if (event.kind() == EventKind::lost_switches) builder.add_lost_marker(event.time, event.cpu(), index);
  });
  result.schedule = std::move(builder).finish();
  for (const LostSwitch& loss : result.schedule.losses()) {
    result.findings.push_back(
        {FindingKind::lost_switch, result.log.event(loss.event).line, loss.event, loss.contradicted});
  }
}

void replay_scopes_and_fibers(Replay& result) {
  const TimeOrder& order = result.order;
  std::vector<detail::GrowingArray<Duration>> lengths(result.log.scopes.size());
  order.for_each([&](const Event& event, EventIndex index) {
    const auto unless = [&](bool matched, FindingKind kind) {
      if (!matched && !order.is_gap(index)) result.findings.push_back({kind, event.line, index});
    };
    switch (event.kind()) {
      case EventKind::begin: result.scopes.begin(event.time, event.thread, event.scope()); break;
      case EventKind::end: {
        const std::optional<EndedScope> ended = result.scopes.end(event.time, event.thread, result.schedule);
        if (ended) lengths[raw(ended->id)].push_back(ended->length);
        unless(ended.has_value(), FindingKind::unmatched_end);
        break;
      }
      case EventKind::gap: result.scopes.abandon(event.thread); break;
      case EventKind::attach:
        unless(result.fibers.attach(event.time, event.thread, event.fiber(), result.schedule),
               FindingKind::unmatched_fiber);
        break;
      case EventKind::detach:
        unless(result.fibers.detach(event.time, event.thread, event.fiber(), result.schedule),
               FindingKind::unmatched_fiber);
        break;
      default: break;
    }
  });
  for (detail::GrowingArray<Duration>& scope : lengths) result.scope_lengths.push_back(spread_of(scope));
}

void count_drops(Replay& result) {
  for (const Event& event : result.log.events) {
    if (event.counts_drops()) result.dropped += event.dropped();
    if (event.kind() == EventKind::gap) ++result.gaps;
  }
}

}  // namespace

Replay replay(const log::Log& log, const log::Progress& progress) {
  Replay result(log);
  const TimeOrder& order = result.order;
  result.findings = log.read_findings;
  result.findings.insert(result.findings.end(), order.findings().begin(), order.findings().end());

  if (log.locks.size() != 0) replay_locks(result, progress);
  if (order.has(EventKind::context_switch) || order.has(EventKind::lost_switches)) {
    replay_switches(result);
    check_schedule_invariants(log, result.schedule.threads(), result.failures);
  }
  if (order.has(EventKind::end) || log.scopes.size() != 0 || log.fibers.size() != 0) {
    replay_scopes_and_fibers(result);
    check_scope_invariants(log, result.scopes.scopes(), result.fibers.fibers(), result.failures);
  }
  if (order.has(EventKind::gap) || order.has(EventKind::skip)) count_drops(result);
  if (log.ring) result.ring = replay_ring(*log.ring, log.ring_steps, result.findings, result.failures);
  result.ticks = replay_ticks(log.tick_intervals, result.failures);
  result.spin = replay_pauses(log.pauses);
  result.calibrations = replay_spin_requests(log.spin_requests);

  std::ranges::stable_sort(result.findings, {}, &Finding::line);
  check_expectations(result, result.failures);
  return result;
}

Duration lost_time(const LockTimeline& lock, Time end) {
  Duration lost{};
  for (const LockThread& thread : lock.threads()) lost += thread.lost_time(end);
  return lost;
}

}  // namespace ringside::check
