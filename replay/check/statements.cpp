#include "check/statements.hpp"

#include <array>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check/figures.hpp"
#include "log/text/fields.hpp"

namespace ringside::check {
namespace {

using log::Figure;
using log::Statement;
using Statements = std::vector<Statement>;

template <typename Number>
Figure figure(std::string key, Number number) {
  if constexpr (std::is_same_v<Number, bool>) {
    return {std::move(key), number ? "yes" : "no"};
  } else if constexpr (std::is_enum_v<Number>) {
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

void append(const Figure& one, std::vector<Figure>& figures) { figures.push_back(one); }

void append(const NamedFigure& named, std::vector<Figure>& figures) {
  if (named.is_json_only) return;
  figures.push_back(std::visit([&](auto value) { return figure(std::string(named.name), value); }, named.value));
}

template <std::size_t kCount>
void append(const NamedFigures<kCount>& all, std::vector<Figure>& figures) {
  for (const NamedFigure& named : all) append(named, figures);
}

/// Single figures and arrays of them, as one list.
template <typename... Parts>
std::vector<Figure> joined(const Parts&... parts) {
  std::vector<Figure> figures;
  (append(parts, figures), ...);
  return figures;
}

void add_cost(const analysis::Analysis& analysis, LockId id, Statements& statements) {
  const log::Log& log = analysis.log;
  const analysis::LockCost& cost = analysis.locks[raw(id)].cost;
  statements.push_back({{"waits", log.locks[id]}, joined(totals_of(cost.waits), percentiles_of(cost.waits))});
  statements.push_back({{"holds", log.locks[id]}, joined(totals_of(cost.holds), percentiles_of(cost.holds))});
  if (cost.blame.empty()) return;
  const auto site = [&](std::optional<SiteId> number) { return number ? log.sites[*number] : "?"; };
  const auto spell = [&](const analysis::Blame& blame) {
    return fmt::format("{}>{}:{}", site(blame.holder), site(blame.waiter), raw(blame.time));
  };
  statements.push_back(
      {{"blame", log.locks[id]},
       joined(Figure{"sites", spelled_list(cost.blame, spell)}, contended_obtains_of(cost), holder_off_cpu_of(cost))});
}

void add_lock(const analysis::Analysis& analysis, LockId id, Statements& statements) {
  const log::Log& log = analysis.log;
  statements.push_back({{"lock", log.locks[id]}, joined(figures_of(analysis.locks[raw(id)]))});
  add_cost(analysis, id, statements);
  for (const analysis::LockUser& user : analysis.locks[raw(id)].users) {
    const LockThread& thread = *analysis.timelines[raw(id)].find(user.id);
    statements.push_back({{"lock", log.locks[id], log.threads[thread.id()]},
                          joined(figures_of(user), Figure{"segments", list_value(thread.segments())},
                                 Figure{"marks", list_value(thread.marks(), log)})});
  }
}

void add_conditions(const analysis::Analysis& analysis, Statements& statements) {
  for (std::uint32_t number = 0; number < analysis.conditions.size(); ++number) {
    const analysis::ConditionResult& condition = analysis.conditions[number];
    statements.push_back({{"condition", analysis.log.conditions[log::ConditionId{number}]},
                          joined(totals_of(condition.sleeps), percentiles_of(condition.sleeps), notifies_of(condition),
                                 open_time_of(condition))});
  }
}

void add_schedule(const analysis::Analysis& analysis, Statements& statements) {
  const Schedule& schedule = analysis.schedule;
  if (schedule.switch_count() != 0) statements.push_back({{"sched"}, joined(figures_of(schedule))});
  for (const ThreadSchedule& thread : schedule.threads()) {
    statements.push_back({{"thread", analysis.log.threads[thread.id()]},
                          {{"runs", list_value(thread.runs())}, {"waits", list_value(thread.waits())}}});
  }
  for (const ScopeTotals& scope : analysis.scopes.scopes()) {
    statements.push_back({{"scope", analysis.log.scopes[scope.id]},
                          joined(figures_of(scope), Figure{"off_cpu", list_value(scope.off_cpu)},
                                 percentiles_of(analysis.scope_lengths[raw(scope.id)]))});
  }
  for (const Fiber& fiber : analysis.fibers.fibers())
    statements.push_back({{"fiber", analysis.log.fibers[fiber.id]}, joined(figures_of(fiber))});
}

template <typename Item, typename Describe>
void add_numbered(std::string_view topic, const std::vector<Item>& items, Statements& statements, Describe describe) {
  std::size_t number = 0;
  for (const Item& item : items) statements.push_back({{std::string(topic), std::to_string(++number)}, describe(item)});
}

void add_script_results(const ScriptResults& results, Statements& statements) {
  if (results.ring) {
    statements.push_back({{"ring"}, joined(figures_of(results.ring->counters))});
    add_numbered("visit", results.ring->visits, statements, [](const std::vector<std::string>& names) {
      return joined(figure("count", names.size()), Figure{"samples", list_value(names)});
    });
  }
  add_numbered("ticks", results.ticks, statements, [](const TickResult& ticks) { return joined(figures_of(ticks)); });
  add_numbered("pause", results.spin, statements, [](const SpinCounts& counts) { return joined(figures_of(counts)); });
  add_numbered("calibrate", results.calibrations, statements, [](const CalibrationResult& pass) {
    return joined(
        figure("ran", pass.ran), figure("taken", pass.heard.size()), figures_of(pass.counts),
        Figure{"costs", spelled_list(pass.measurements, [](double cost) { return fmt::format("{:.1f}", cost); })});
  });
}

void add_findings(const analysis::Analysis& analysis, Statements& statements) {
  const log::Log& log = analysis.log;
  const auto name = [&](LockId lock) { return lock == analysis::kNoLock ? "" : log.locks[lock]; };
  statements.push_back({{"findings"}, {figure("count", analysis.findings.size())}});
  add_numbered("finding", analysis.findings, statements, [&](const log::Finding& finding) {
    std::vector<Figure> figures{{"kind", std::string(log::name_of(finding.kind))}};
    if (finding.event != log::kNoEvent) {
      figures.push_back(figure("time", log.event(finding.event).time));
      figures.push_back({"thread", log.threads[log.event(finding.event).thread]});
    }
    if (finding.cycle) {
      figures.push_back({"cycle", spelled_list(analysis.cycles[*finding.cycle], [&](const analysis::CycleStep& step) {
                           return fmt::format("{}:{}>{}", log.threads[step.thread], name(step.held), name(step.wanted));
                         })});
    }
    return figures;
  });
}

}  // namespace

Statements statements_of(const Replay& replay) {
  const analysis::Analysis& analysis = replay.analysis;
  Statements statements;
  for (std::uint32_t lock = 0; lock < analysis.locks.size(); ++lock) add_lock(analysis, LockId{lock}, statements);
  add_conditions(analysis, statements);
  add_schedule(analysis, statements);
  add_script_results(replay.results, statements);
  if (analysis.gaps + analysis.dropped != 0) {
    statements.push_back({{"gaps"}, {figure("count", analysis.gaps), figure("dropped", analysis.dropped)}});
  }
  add_findings(analysis, statements);
  return statements;
}

std::string_view name_of(LockState state) noexcept {
  constexpr std::array<std::string_view, 4> kNames{"none", "holding", "blocking", "waiting"};
  return kNames[raw(state)];
}

std::optional<Statement> answer_query(const analysis::Analysis& analysis, const std::vector<std::string>& subject) {
  const std::optional<LockId> id = subject.size() < 3 ? std::nullopt : analysis.log.locks.find(subject[1]);
  if (!id) return std::nullopt;
  const std::optional<std::vector<Figure>> figures = query(analysis.log, analysis.timelines[raw(*id)], subject);
  return figures ? std::optional(Statement{subject, *figures}) : std::nullopt;
}

}  // namespace ringside::check
