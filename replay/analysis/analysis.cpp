#include "analysis/analysis.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include <ringside/schedule_builder.hpp>

#include "analysis/cycles/cycles.hpp"
#include "analysis/locks/lock_pass.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;
using log::Finding;
using log::FindingKind;

void replay_switches(Analysis& result) {
  ScheduleBuilder builder(std::make_shared<log::Spool>());
  for (const auto& [thread, off_cpu] : result.log.off_cpu_at_start) {
    builder.add_open_wait(result.first_time, thread, off_cpu.reason);
    if (off_cpu.is_woken) builder.add_wake_up(result.first_time, thread);
  }
  result.order.for_each({EventKind::context_switch, EventKind::lost_switches, EventKind::wake},
                        [&](const Event& event, EventIndex index) {
                          if (event.kind() == EventKind::context_switch)
                            builder.add_switch(event.context_switch(), index);
                          if (event.kind() == EventKind::lost_switches)
                            builder.add_lost_marker(event.time, event.cpu(), index);
                          if (event.kind() == EventKind::wake) builder.add_wake_up(event.time, event.other_thread());
                        });
  result.schedule = std::move(builder).finish();
  for (const LostSwitch& loss : result.schedule.losses()) {
    const Event event = result.log.event(loss.event);
    if (loss.cause != LostSwitch::Cause::marker || !event.is_explained())
      result.findings.push_back({FindingKind::lost_switch, event.line, loss.event, loss.contradicted});
  }
}

// Lock order suppressions apply before the search, since a cycle that is found hides other cycles among the same locks.
bool is_suppressed(const Finding& finding, const Analysis& result) {
  const auto covers = [&](auto subject) { return result.suppressions.covers(finding.kind, result.log, subject); };
  if (finding.kind == FindingKind::lock_order) return false;
  if (finding.cycle) {
    return std::ranges::any_of(result.cycles[*finding.cycle], [&](const CycleStep& step) {
      return covers(step.held) || covers(step.wanted) || covers(step.hold_site) || covers(step.wait_site);
    });
  }
  return std::ranges::any_of(std::array{finding.event, finding.other_event}, [&](EventIndex index) {
    if (index == log::kNoEvent) return false;
    const Event event = result.log.event(index);
    return event.names_a_lock() && (covers(event.lock()) || covers(event.site()));
  });
}

bool is_selected(const Finding& finding, const Analysis& result) {
  const auto names = [&](EventIndex index) {
    return index != log::kNoEvent && result.selection.has(result.log.event(index));
  };
  if (finding.cycle) {
    return std::ranges::any_of(result.cycles[*finding.cycle],
                               [&](const CycleStep& step) { return names(step.hold) || names(step.wait); });
  }
  return finding.event == log::kNoEvent || names(finding.event) || names(finding.other_event);
}

void sort_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.kind != FindingKind::deadlock, finding.kind != FindingKind::lock_order, finding.line);
  });
}

void count_drops(Analysis& result) {
  result.order.for_each({EventKind::gap, EventKind::skip, EventKind::stall}, [&](const Event& event, EventIndex) {
    if (event.counts_drops()) result.dropped += event.dropped();
    if (event.kind() == EventKind::gap) ++result.gaps;
    if (event.kind() == EventKind::stall) result.stalled += event.stalled();
  });
}

}  // namespace

std::vector<const LockResult*> Analysis::selected_locks() const {
  std::vector<const LockResult*> selected;
  for (const LockResult& lock : locks) {
    if (lock.is_selected) selected.push_back(&lock);
  }
  return selected;
}

std::vector<const ThreadSchedule*> Analysis::selected_schedules() const {
  std::vector<const ThreadSchedule*> selected;
  for (const ThreadSchedule& thread : schedule.threads()) {
    if (selection.has(thread.id())) selected.push_back(&thread);
  }
  return selected;
}

void Analysis::add_findings(std::span<const Finding> more) {
  if (more.empty()) return;
  findings.insert(findings.end(), more.begin(), more.end());
  sort_findings(findings);
}

Analysis analyse(const log::Log& log, const support::Progress& progress, Options options, Observer* observer) {
  Analysis result(log, std::move(options));
  const TimeOrder& order = result.order;
  result.findings = log.read_findings;
  result.findings.insert(result.findings.end(), order.findings().begin(), order.findings().end());

  if (order.has(EventKind::context_switch) || order.has(EventKind::lost_switches)) replay_switches(result);
  const LockFacts facts = log.locks.size() != 0 ? measure_locks(result, progress, observer) : LockFacts{};
  find_cycles(result, facts);
  measure_sleeps(result);
  if (order.has(EventKind::end) || log.scopes.size() != 0 || log.fibers.size() != 0)
    measure_scopes(result, facts.losses);
  count_drops(result);

  sort_findings(result.findings);
  if (!result.suppressions.empty())
    result.suppressed +=
        std::erase_if(result.findings, [&](const Finding& finding) { return is_suppressed(finding, result); });
  if (!result.selection.is_everything())
    std::erase_if(result.findings, [&](const Finding& finding) { return !is_selected(finding, result); });
  return result;
}

}  // namespace ringside::analysis
