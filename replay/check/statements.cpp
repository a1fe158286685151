#include "check/statements.hpp"

#include <array>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "log/text/fields.hpp"

namespace ringside::check {
namespace {

using log::Figure;
using log::Statement;
using Statements = std::vector<Statement>;

template <typename Number>
Figure figure(std::string key, Number number) {
  if constexpr (std::is_enum_v<Number>) {
    return {std::move(key), std::to_string(raw(number))};
  } else {
    return {std::move(key), std::to_string(number)};
  }
}

std::string list_value(std::span<const std::string> items) {
  return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ","));
}

template <typename Range, typename Spell>
std::string spelled_list(const Range& range, Spell spell) {
  std::vector<std::string> items;
  items.reserve(std::size(range));
  for (const auto& item : range) items.push_back(spell(item));
  return list_value(items);
}

std::string list_value(std::span<const Segment> segments) {
  return spelled_list(segments, [](const Segment& segment) {
    const std::optional<EventIndex> to = segment.to();
    return fmt::format("{}:{}..{}", name_of(segment.state()), raw(segment.from()), to ? std::to_string(raw(*to)) : "");
  });
}

std::string list_value(std::span<const Run> runs) {
  return spelled_list(runs, [](const Run& run) {
    if (!run.to) return fmt::format("cpu{}:{}..", raw(run.cpu), raw(run.from));
    return fmt::format("cpu{}:{}..{}:{}", raw(run.cpu), raw(run.from), raw(*run.to), name_of(run.reason));
  });
}

std::string list_value(std::span<const Wait> waits) {
  return spelled_list(waits, [](const Wait& wait) {
    return fmt::format("{}:{}..{}", name_of(wait.reason), raw(wait.from), raw(wait.to));
  });
}

std::string list_value(const OffCpu& off_cpu) {
  return spelled_list(off_cpu, [](const OffCpu::value_type& part) {
    return fmt::format("{}:{}ns/{}", name_of(part.first), raw(part.second.time), part.second.count);
  });
}

std::string list_value(std::span<const Mark> marks, const log::Log& log) {
  return spelled_list(marks,
                      [&](const Mark& mark) { return fmt::format("{}@{}", raw(mark.event), log.sites[mark.site]); });
}

template <typename Item>
std::span<const Item> as_list(const std::optional<Item>& item) {
  return item ? std::span(&*item, 1) : std::span<const Item>();
}

std::optional<std::vector<Figure>> query(const log::Log& log, const LockTimeline& lock,
                                         const std::vector<std::string>& subject) {
  const std::optional<std::int64_t> last = log::to_number<std::int64_t>(subject.back());
  if (!last) return std::nullopt;
  if (subject[0] == "owner" && subject.size() == 3) {
    const std::optional<Ownership> ownership = lock.ownership_at(Time{*last});
    return std::vector<Figure>{{"thread", ownership ? log.threads[ownership->owner] : "none"},
                               figure("depth", ownership ? ownership->depth : 0)};
  }
  const std::optional<ThreadId> id = log.threads.find(subject[2]);
  const LockThread* const thread = id ? lock.find(*id) : nullptr;
  if (thread == nullptr) return std::nullopt;
  if (subject[0] == "next" && subject.size() == 4 && std::in_range<std::uint32_t>(*last)) {
    const EventIndex from = static_cast<EventIndex>(*last);
    return std::vector<Figure>{{"blocking", list_value(as_list(thread->next_blocking(from)))},
                               {"waiting", list_value(as_list(thread->next_waiting(from)))},
                               {"marks", list_value(as_list(thread->next_mark(from)), log)}};
  }
  if (subject[0] == "state" && subject.size() == 4) {
    const std::span<const Segment> met = lock.segments_between(thread->id(), Time{*last}, Time{*last});
    const std::optional<EventIndex> closed_by = met.empty() ? std::nullopt : met.back().to();
    const bool lasts = !met.empty() && (!closed_by || lock.time_of(*closed_by) > Time{*last});
    return std::vector<Figure>{{"is", std::string(name_of(lasts ? met.back().state() : LockState::none))}};
  }
  const std::optional<std::int64_t> first =
      subject.size() == 5 ? log::to_number<std::int64_t>(subject[3]) : std::nullopt;
  if (subject[0] != "between" || !first) return std::nullopt;
  return std::vector<Figure>{{"segments", list_value(lock.segments_between(thread->id(), Time{*first}, Time{*last}))}};
}

std::vector<Figure> figures_of(const analysis::Spread& spread) {
  return {figure("count", spread.count), figure("median_ns", spread.median), figure("p99_ns", spread.p99),
          figure("max_ns", spread.longest)};
}

void add_cost(const analysis::Analysis& analysis, LockId id, Statements& statements) {
  const log::Log& log = analysis.log;
  const analysis::LockCost& cost = analysis.costs[raw(id)];
  statements.push_back({{"waits", log.locks[id]}, figures_of(cost.waits)});
  statements.push_back({{"holds", log.locks[id]}, figures_of(cost.holds)});
  if (cost.blame.empty()) return;
  const auto site = [&](std::optional<SiteId> number) { return number ? log.sites[*number] : "?"; };
  const auto spell = [&](const analysis::Blame& blame) {
    return fmt::format("{}>{}:{}", site(blame.holder), site(blame.waiter), raw(blame.time));
  };
  statements.push_back({{"blame", log.locks[id]},
                        {{"sites", spelled_list(cost.blame, spell)},
                         figure("contended_obtains", cost.contended_obtains),
                         figure("holder_preempted_ns", cost.holder_preempted),
                         figure("holder_asleep_ns", cost.holder_asleep)}});
}

void add_lock(const analysis::Analysis& analysis, LockId id, Statements& statements) {
  const log::Log& log = analysis.log;
  const LockTimeline& lock = analysis.locks[raw(id)];
  const LockFigures figures = lock.figures();
  statements.push_back({{"lock", log.locks[id]},
                        {{"contended", figures.contended ? "yes" : "no"},
                         figure("lost_ns", analysis.costs[raw(id)].lost),
                         figure("hold_ns", figures.hold.closed),
                         figure("wait_ns", figures.wait.closed),
                         figure("shared_hold_ns", figures.shared_hold.closed),
                         figure("shared_wait_ns", figures.shared_wait.closed),
                         figure("max_waiters", figures.max_waiters)}});
  add_cost(analysis, id, statements);
  for (const LockThread& thread : lock.threads()) {
    statements.push_back({{"lock", log.locks[id], log.threads[thread.id()]},
                          {figure("wait_ns", thread.wait_time()),
                           figure("waits", thread.waits()),
                           {"segments", list_value(thread.segments())},
                           {"marks", list_value(thread.marks(), log)}}});
  }
}

void add_schedule(const analysis::Analysis& analysis, Statements& statements) {
  const Schedule& schedule = analysis.schedule;
  if (schedule.switch_count() != 0) {
    statements.push_back({{"sched"},
                          {figure("switches", schedule.switch_count()), figure("cpus", schedule.cpu_count()),
                           figure("runs", schedule.run_total().count), figure("run_ns", schedule.run_total().time)}});
  }
  for (const ThreadSchedule& thread : schedule.threads()) {
    statements.push_back({{"thread", analysis.log.threads[thread.id()]},
                          {{"runs", list_value(thread.runs())}, {"waits", list_value(thread.waits())}}});
  }
  for (const ScopeTotals& scope : analysis.scopes.scopes()) {
    const analysis::Spread& lengths = analysis.scope_lengths[raw(scope.id)];
    statements.push_back({{"scope", analysis.log.scopes[scope.id]},
                          {figure("count", scope.count),
                           figure("open", scope.open),
                           figure("total_ns", scope.total),
                           figure("self_ns", scope.self),
                           {"off_cpu", list_value(scope.off_cpu)},
                           figure("median_ns", lengths.median),
                           figure("p99_ns", lengths.p99),
                           figure("max_ns", lengths.longest)}});
  }
  for (const Fiber& fiber : analysis.fibers.fibers()) {
    statements.push_back({{"fiber", analysis.log.fibers[fiber.id]},
                          {figure("attached_ns", fiber.attached), figure("run_ns", fiber.running)}});
  }
}

template <typename Item, typename Describe>
void add_numbered(std::string_view topic, const std::vector<Item>& items, Statements& statements, Describe describe) {
  std::size_t number = 0;
  for (const Item& item : items) statements.push_back({{std::string(topic), std::to_string(++number)}, describe(item)});
}

}  // namespace

Statements statements_of(const Replay& replay) {
  using Figures = std::vector<Figure>;
  Statements statements;
  for (std::uint32_t lock = 0; lock < replay.analysis.locks.size(); ++lock)
    add_lock(replay.analysis, LockId{lock}, statements);
  for (std::uint32_t number = 0; number < replay.analysis.conditions.size(); ++number) {
    const analysis::ConditionResult& condition = replay.analysis.conditions[number];
    statements.push_back(
        {{"condition", replay.analysis.log.conditions[log::ConditionId{number}]}, figures_of(condition.sleeps)});
    statements.back().figures.push_back(figure("notifies", condition.notifies));
    statements.back().figures.push_back(figure("open_ns", condition.unfinished.time));
  }
  add_schedule(replay.analysis, statements);
  if (replay.results.ring) {
    const RingCounters& counters = replay.results.ring->counters;
    statements.push_back({{"ring"},
                          {figure("claims", counters.claims), figure("dropped", counters.dropped),
                           figure("resident", counters.resident)}});
    add_numbered("visit", replay.results.ring->visits, statements, [](const std::vector<std::string>& names) {
      return Figures{figure("count", names.size()), {"samples", list_value(names)}};
    });
  }
  add_numbered("ticks", replay.results.ticks, statements, [](const TickResult& ticks) {
    return Figures{figure("us", ticks.microseconds), figure("ns", ticks.nanoseconds)};
  });
  add_numbered("pause", replay.results.spin, statements, [](const SpinCounts& counts) {
    return Figures{figure("yields", counts.pauses_per_yield), figure("spins", counts.yields_per_step)};
  });
  add_numbered("calibrate", replay.results.calibrations, statements, [](const CalibrationResult& pass) {
    return Figures{{"ran", pass.ran ? "yes" : "no"},
                   figure("taken", pass.heard.size()),
                   figure("yields", pass.counts.pauses_per_yield),
                   figure("spins", pass.counts.yields_per_step),
                   {"costs", spelled_list(pass.measurements, [](double cost) { return fmt::format("{:.1f}", cost); })}};
  });
  if (replay.analysis.gaps + replay.analysis.dropped != 0) {
    statements.push_back(
        {{"gaps"}, {figure("count", replay.analysis.gaps), figure("dropped", replay.analysis.dropped)}});
  }
  statements.push_back({{"findings"}, {figure("count", replay.analysis.findings.size())}});
  add_numbered("finding", replay.analysis.findings, statements, [&](const log::Finding& finding) {
    Figures figures{{"kind", std::string(log::name_of(finding.kind))}};
    if (finding.event != log::kNoEvent) {
      figures.push_back(figure("time", replay.analysis.log.event(finding.event).time));
      figures.push_back({"thread", replay.analysis.log.threads[replay.analysis.log.event(finding.event).thread]});
    }
    if (finding.cycle) {
      figures.push_back(
          {"cycle", spelled_list(replay.analysis.cycles[*finding.cycle], [&](const analysis::CycleStep& step) {
             return fmt::format("{}:{}>{}", replay.analysis.log.threads[step.thread],
                                replay.analysis.log.locks[step.held], replay.analysis.log.locks[step.wanted]);
           })});
    }
    return figures;
  });
  return statements;
}

std::string_view name_of(LockState state) noexcept {
  constexpr std::array<std::string_view, 4> kNames{"none", "holding", "blocking", "waiting"};
  return kNames[raw(state)];
}

std::optional<Statement> answer_query(const analysis::Analysis& analysis, const std::vector<std::string>& subject) {
  const std::optional<LockId> id = subject.size() < 3 ? std::nullopt : analysis.log.locks.find(subject[1]);
  if (!id) return std::nullopt;
  const std::optional<std::vector<Figure>> figures = query(analysis.log, analysis.locks[raw(*id)], subject);
  return figures ? std::optional(Statement{subject, *figures}) : std::nullopt;
}

}  // namespace ringside::check
