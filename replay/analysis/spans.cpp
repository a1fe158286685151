#include "analysis/spans.hpp"

namespace ringside::analysis {
namespace {

using log::EventKind;

SpanKind span_kind_of(LockState state) noexcept {
  if (state == LockState::waiting) return SpanKind::waiting;
  return state == LockState::blocking ? SpanKind::blocking : SpanKind::holding;
}

}  // namespace

void for_each_lock_span(const Analysis& analysis, LockId id, const SpanVisitor& visit) {
  const LockTimeline& lock = analysis.locks[raw(id)];
  for (const LockThread& thread : lock.threads()) {
    if (!analysis.selection.has(thread.id())) continue;
    Stints stints(lock, thread);
    while (const std::optional<Stint> stint = stints.next()) {
      visit({span_kind_of(stint->state), thread.id(), lock.time_of(stint->from),
             time_on(lock, stint->to, analysis.costs[raw(id)].end), raw(id), 0, stint->site, stint->from, stint->to});
    }
  }
}

void for_each_nested_span(const Analysis& analysis, const SpanVisitor& visit, const SpanVisitor& begin) {
  if (!analysis.order.has(EventKind::begin) && !analysis.order.has(EventKind::await)) return;
  struct Open {
    std::vector<Span> scopes;
    std::vector<Span> sleep;
  };
  std::vector<Open> threads(analysis.log.threads.size());
  const auto open = [&](std::vector<Span>& stack, const Span& span) {
    stack.push_back(span);
    if (begin) begin(span);
  };
  const auto close = [&](std::vector<Span>& stack, Time time, std::size_t most = SIZE_MAX) {
    for (; !stack.empty() && most-- != 0; stack.pop_back()) {
      stack.back().to = time;
      visit(stack.back());
    }
  };
  analysis.order.for_each([&](const log::Event& event, EventIndex) {
    if (event.names_a_lock() || !analysis.selection.has(event.thread)) return;
    auto& [scopes, sleep] = threads[raw(event.thread)];
    const EventKind kind = event.kind();
    if (kind == EventKind::end || kind == EventKind::gap)
      close(scopes, event.time, kind == EventKind::end ? 1 : SIZE_MAX);
    const bool resumes = kind == EventKind::resume && !sleep.empty() && sleep.back().subject == event.subject();
    if (resumes || kind == EventKind::await || kind == EventKind::gap || kind == EventKind::exit)
      close(sleep, event.time);
    if (kind == EventKind::begin) {
      open(scopes,
           {SpanKind::scope, event.thread, event.time, {}, event.subject(), static_cast<std::uint32_t>(scopes.size())});
    }
    if (kind == EventKind::await)
      open(sleep, {SpanKind::asleep, event.thread, event.time, {}, event.subject(), 0, event.site()});
  });
  for (Open& thread : threads) {
    close(thread.sleep, analysis.last_time);
    close(thread.scopes, analysis.last_time);
  }
}

void for_each_fiber_span(const Analysis& analysis, const SpanVisitor& visit) {
  for (const Fiber& fiber : analysis.fibers.fibers()) {
    for (const FiberInterval& interval : fiber.intervals) {
      visit({SpanKind::fiber, interval.host, interval.from, interval.to.value_or(analysis.last_time), raw(fiber.id)});
    }
  }
}

void for_each_schedule_span(const Analysis& analysis, const SpanVisitor& visit) {
  for (const ThreadSchedule* const thread : analysis.selected_schedules()) {
    for (const Run& run : thread->runs())
      visit({SpanKind::running, thread->id(), run.from, run.to.value_or(analysis.last_time), raw(run.cpu)});
    for (const Wait& wait : thread->waits()) {
      const SpanKind kind = class_of(wait.reason) == SwitchReason::preempted ? SpanKind::preempted : SpanKind::off_cpu;
      visit({kind, thread->id(), wait.from, wait.to, raw(wait.reason)});
    }
  }
}

void for_each_span(const Analysis& analysis, const SpanVisitor& visit) {
  for_each_schedule_span(analysis, visit);
  for_each_fiber_span(analysis, visit);
  for_each_nested_span(analysis, visit);
  for (const LockId lock : analysis.selected_locks()) for_each_lock_span(analysis, lock, visit);
}

std::string subject_name(const log::Log& log, const Span& span) {
  switch (span.kind) {
    case SpanKind::scope: return log.scopes[ScopeId{span.subject}];
    case SpanKind::asleep: return log.conditions[log::ConditionId{span.subject}];
    case SpanKind::fiber: return log.fibers[FiberId{span.subject}];
    case SpanKind::running: return "CPU " + std::to_string(span.subject);
    case SpanKind::preempted:
    case SpanKind::off_cpu: return std::string(name_of(static_cast<SwitchReason>(span.subject)));
    default: return log.locks[LockId{span.subject}];
  }
}

}  // namespace ringside::analysis
