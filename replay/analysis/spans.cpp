#include "analysis/spans.hpp"

#include <algorithm>

#include "analysis/locks/lock_pass.hpp"

namespace ringside::analysis {
namespace {

using log::EventKind;

SpanKind span_kind_of(LockState state) noexcept {
  if (state == LockState::waiting) return SpanKind::waiting;
  return state == LockState::blocking ? SpanKind::blocking : SpanKind::holding;
}

SpanKind span_kind_of(SwitchReason reason) noexcept {
  if (class_of(reason) == SwitchReason::preempted) return SpanKind::preempted;
  return class_of(reason) == SwitchReason::io ? SpanKind::io : SpanKind::off_cpu;
}

}  // namespace

Span span_of(const LockInterval& interval) noexcept {
  return {span_kind_of(interval.state),
          interval.thread,
          interval.from,
          interval.to,
          raw(interval.lock),
          0,
          interval.site,
          interval.began_in,
          interval.ended_in};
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
  const log::Kinds kinds{EventKind::begin,  EventKind::end, EventKind::await,
                         EventKind::resume, EventKind::gap, EventKind::exit};
  analysis.order.for_each(kinds, [&](const log::Event& event, EventIndex) {
    if (!analysis.selection.has(event.thread)) return;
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
  std::vector<std::optional<Span>> attached(analysis.log.fibers.size());
  const auto close = [&](std::optional<Span>& span, Time time) {
    if (span) span->to = time;
    if (span) visit(*std::exchange(span, std::nullopt));
  };
  analysis.order.for_each({EventKind::attach, EventKind::detach}, [&](const log::Event& event, EventIndex) {
    if (!analysis.selection.has(event.thread)) return;
    std::optional<Span>& span = attached[raw(event.fiber())];
    const bool attaches = event.kind() == EventKind::attach;
    if (attaches || (span && span->thread == event.thread)) close(span, event.time);
    if (attaches) span = Span{SpanKind::fiber, event.thread, event.time, {}, event.subject()};
  });
  for (std::optional<Span>& span : attached) close(span, analysis.last_time);
}

void for_each_schedule_span(const Analysis& analysis, const SpanVisitor& visit) {
  std::vector<std::vector<Time>> wake_ups(analysis.log.threads.size());
  for (const auto& [thread, off_cpu] : analysis.log.off_cpu_at_start) {
    if (off_cpu.is_woken) wake_ups[raw(thread)].push_back(analysis.first_time);
  }
  analysis.order.for_each({EventKind::wake}, [&](const log::Event& event, EventIndex) {
    wake_ups[raw(event.other_thread())].push_back(event.time);
  });
  for (const ThreadSchedule* const thread : analysis.selected_schedules()) {
    const std::vector<Time>& woken = wake_ups[raw(thread->id())];
    for (std::size_t index = 0; index < thread->run_count(); ++index) {
      const Run run = thread->run(index);
      if (const std::optional<Wait> wait = thread->wait_before(index)) {
        const SpanKind kind = span_kind_of(wait->reason);
        const auto wake_up = std::ranges::lower_bound(woken, wait->from);
        const Time end =
            kind == SpanKind::preempted || wake_up == woken.end() ? wait->to : std::min(*wake_up, wait->to);
        visit({kind, thread->id(), wait->from, end, raw(wait->reason)});
        if (end != wait->to) visit({SpanKind::woken, thread->id(), end, wait->to, raw(wait->reason)});
      } else if (index == 0 && !woken.empty() && woken.front() < run.from &&
                 elapsed(woken.front(), run.from) <= thread->runnable()) {
        visit({SpanKind::woken, thread->id(), woken.front(), run.from, raw(SwitchReason::unknown)});
      }
      visit({SpanKind::running, thread->id(), run.from, run.to.value_or(analysis.last_time), raw(run.cpu)});
    }
  }
}

void for_each_span(const Analysis& analysis, const SpanVisitor& visit,
                   const std::function<void(const ContendedWait&)>& wait) {
  for_each_schedule_span(analysis, visit);
  for_each_fiber_span(analysis, visit);
  for_each_nested_span(analysis, visit);
  const auto visit_interval = [&](const LockInterval& interval) {
    if (!wait || interval.state != LockState::waiting) visit(span_of(interval));
  };
  listen_to_locks(analysis, {visit_interval, wait});
}

std::vector<Duration> longest_begun_by_scope(const Analysis& analysis) {
  std::vector<Duration> longest(analysis.log.scopes.size());
  std::ranges::transform(analysis.scope_lengths, longest.begin(), &Spread::longest);
  if (std::ranges::all_of(analysis.scopes.scopes(), [](const ScopeTotals& scope) { return scope.open == 0; }))
    return longest;
  for_each_nested_span(analysis, [&](const Span& span) {
    if (span.kind == SpanKind::scope)
      longest[span.subject] = std::max(longest[span.subject], elapsed(span.from, span.to));
  });
  return longest;
}

std::string subject_name(const log::Log& log, const Span& span) {
  switch (span.kind) {
    case SpanKind::scope: return log.scopes[ScopeId{span.subject}];
    case SpanKind::asleep: return log.conditions[log::ConditionId{span.subject}];
    case SpanKind::fiber: return log.fibers[FiberId{span.subject}];
    case SpanKind::running: return "CPU " + std::to_string(span.subject);
    case SpanKind::preempted:
    case SpanKind::io:
    case SpanKind::woken:
    case SpanKind::off_cpu: return std::string(name_of(static_cast<SwitchReason>(span.subject)));
    default: return log.locks[LockId{span.subject}];
  }
}

}  // namespace ringside::analysis
