#include "analysis/analysis.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include <ringside/schedule_builder.hpp>

#include "analysis/cycles/cycles.hpp"
#include "analysis/locks/timelines.hpp"

namespace ringside::analysis {
namespace {

using log::Event;
using log::EventKind;
using log::Finding;
using log::FindingKind;

void replay_switches(Analysis& result) {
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

void replay_scopes_and_fibers(Analysis& result) {
  const TimeOrder& order = result.order;
  std::vector<detail::GrowingArray<Duration>> lengths(result.log.scopes.size());
  order.for_each([&](const Event& event, EventIndex index) {
    if (!result.selection.has(event.thread)) return;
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

void replay_conditions(Analysis& result) {
  std::vector<detail::GrowingArray<Duration>> lengths(result.log.conditions.size());
  std::vector<std::optional<Event>> sleeps(result.log.threads.size());
  result.conditions.resize(lengths.size());
  const auto leave_unfinished = [&](std::optional<Event>& sleep, Time end) {
    if (sleep) result.conditions[raw(sleep->condition())].unfinished += {elapsed(sleep->time, end), 1};
    sleep.reset();
  };
  result.order.for_each([&](const Event& event, EventIndex) {
    if (event.names_a_lock() || !result.selection.has(event.thread)) return;
    std::optional<Event>& sleep = sleeps[raw(event.thread)];
    if (event.kind() == EventKind::exit) leave_unfinished(sleep, event.time);
    if (event.kind() == EventKind::notify) ++result.conditions[raw(event.condition())].notifies;
    if (event.kind() == EventKind::await) sleep = event;
    if (event.kind() == EventKind::gap) sleep.reset();
    if (event.kind() == EventKind::resume && sleep && sleep->condition() == event.condition()) {
      lengths[raw(event.condition())].push_back(elapsed(std::exchange(sleep, std::nullopt)->time, event.time));
    }
  });
  for (std::optional<Event>& sleep : sleeps) leave_unfinished(sleep, result.last_time);
  for (std::size_t place = 0; place < lengths.size(); ++place)
    result.conditions[place].sleeps = spread_of(lengths[place]);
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
  for (const Event& event : result.log.events) {
    if (event.counts_drops()) result.dropped += event.dropped();
    if (event.kind() == EventKind::gap) ++result.gaps;
  }
}

}  // namespace

std::vector<LockId> Analysis::selected_locks() const {
  std::vector<LockId> selected;
  for (std::uint32_t lock = 0; lock < locks.size(); ++lock) {
    const std::span<const LockThread> users = locks[lock].threads();
    const auto is_chosen = [&](const LockThread& user) { return selection.has(user.id()); };
    if (selection.has(LockId{lock}) && (users.empty() || std::ranges::any_of(users, is_chosen)))
      selected.push_back(LockId{lock});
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

Analysis analyse(const log::Log& log, const support::Progress& progress, Selection selection, Observer* observer) {
  Analysis result(log, std::move(selection));
  const TimeOrder& order = result.order;
  result.findings = log.read_findings;
  result.findings.insert(result.findings.end(), order.findings().begin(), order.findings().end());

  if (order.has(EventKind::context_switch) || order.has(EventKind::lost_switches)) {
    replay_switches(result);
    if (observer != nullptr) observer->on_schedule(result.schedule);
  }
  if (log.locks.size() != 0) {
    build_timelines(result, progress, observer);
    find_cycles(result);
  }
  if (log.conditions.size() != 0) replay_conditions(result);
  if (order.has(EventKind::end) || log.scopes.size() != 0 || log.fibers.size() != 0) replay_scopes_and_fibers(result);
  if (order.has(EventKind::gap) || order.has(EventKind::skip)) count_drops(result);

  sort_findings(result.findings);
  if (!result.selection.is_everything())
    std::erase_if(result.findings, [&](const Finding& finding) { return !is_selected(finding, result); });
  return result;
}

}  // namespace ringside::analysis
