#include "report/text/lock_summary.hpp"

#include <set>

#include <fmt/format.h>

#include "report/lock_ranking.hpp"
#include "report/ranking.hpp"

namespace ringside::report {
namespace {

using Align = Table::Align;

std::string title_of(const analysis::Analysis& analysis, LockId lock) {
  return support::shown(analysis.log.locks[lock]);
}

std::set<LockId> locks_missing_a_hold(const analysis::Analysis& analysis) {
  std::set<LockId> locks;
  for (const log::Finding& finding : analysis.findings) {
    if (finding.kind == log::FindingKind::unmatched_release) locks.insert(analysis.log.event(finding.event).lock());
  }
  return locks;
}

void write_locks(const analysis::Analysis& analysis, std::span<const LockId> locks, std::ostream& output) {
  const std::set<LockId> incomplete = locks_missing_a_hold(analysis);
  Table table({{"lock", Align::left},
               {"lost"},
               {"waited"},
               {"held"},
               {"held shared"},
               {"obtains"},
               {"contended"},
               {"threads"},
               {"most waiting"},
               {"", Align::left}});
  for (const LockId id : locks) {
    const LockTimeline& lock = analysis.locks[raw(id)];
    const analysis::LockCost& cost = analysis.costs[raw(id)];
    const LockFigures figures = lock.figures();
    std::string note = figures.contended ? "" : "uncontended";
    if (!figures.contended && cost.lost != Duration{}) note = "a wait never ends, and no holder was seen";
    if (incomplete.contains(id)) note = "figures miss a hold: a release has no obtain";
    table.add_row({title_of(analysis, id), readable(cost.lost), readable(cost.waited), readable(figures.hold.closed),
                   unless_zero(figures.shared_hold.closed), readable(figures.obtains),
                   unless_zero(cost.contended_obtains), readable(lock.threads().size()), readable(figures.max_waiters),
                   note});
  }
  write_heading("Locks, by time lost to contention", output);
  table.write(output);
}

void write_lengths(const analysis::Analysis& analysis, std::span<const LockId> locks, std::ostream& output) {
  Table table({{"lock", Align::left},
               {"wait: median"},
               {"p99"},
               {"longest"},
               {"hold: median"},
               {"p99"},
               {"longest"},
               {"holder preempted"},
               {"asleep"}});
  bool has_rows = false;
  for (const LockId id : locks) {
    const analysis::LockCost& cost = analysis.costs[raw(id)];
    if (cost.waits.count + cost.holds.count == 0) continue;
    has_rows = true;
    std::vector<std::string> row{title_of(analysis, id)};
    for (const analysis::Spread* const spread : {&cost.waits, &cost.holds}) {
      for (const Duration length : {spread->median, spread->p99, spread->longest})
        row.push_back(spread->count == 0 ? "" : readable(length));
    }
    for (const Duration part : {cost.holder_preempted, cost.holder_asleep})
      row.push_back(part == Duration{} ? "" : fmt::format("{:.0f}%", percent(part, cost.lost)));
    table.add_row(std::move(row));
  }
  if (!has_rows) return;
  write_heading(
      std::string("Their contended waits and their holds") +
          (analysis.schedule.threads().empty() ? "" : ", and the lost time for which the holder was off its CPU"),
      output);
  table.write(output);
}

void write_blame(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const std::vector<FamilyBlame> rows = ranked_blame(analysis);
  if (rows.empty()) return;
  const auto site = [&](std::optional<SiteId> id) { return id ? support::printable(analysis.log.sites[*id]) : "?"; };
  Table table({{"lost"}, {"lock", Align::left}, {"held at", Align::left}, {"wanted at", Align::left}});
  for (const auto& [family, blame] : std::span(rows).first(std::min(top, rows.size()))) {
    table.add_row({readable(blame.time), support::shown(family), site(blame.holder), site(blame.waiter)});
  }
  write_heading("Who made whom wait", output);
  table.write(output);
  write_remainder(rows.size(), top, output);
}

void write_conditions(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const std::vector<analysis::ConditionResult>& conditions = analysis.conditions;
  const auto use_of = [&](std::size_t place) {
    return std::pair(conditions[place].sleeps.total + conditions[place].unfinished.time, conditions[place].notifies);
  };
  Table table(
      {{"condition", Align::left}, {"asleep"}, {"sleeps"}, {"median"}, {"longest"}, {"still asleep"}, {"notifies"}});
  for (const std::size_t place : ranked(conditions.size(), top, use_of)) {
    const auto& [sleeps, unfinished, notifies] = conditions[place];
    table.add_row({support::shown(analysis.log.conditions[static_cast<log::ConditionId>(place)]),
                   readable(use_of(place).first), readable(sleeps.count), unless_zero(sleeps.median),
                   unless_zero(sleeps.longest), unless_zero(unfinished.count), readable(notifies)});
  }
  write_heading("Conditions and semaphores, by time asleep, which is not contention", output);
  table.write(output);
  write_remainder(conditions.size(), top, output);
}

struct Episode {
  LockId lock;
  ThreadId thread;
  Duration length;
  std::string_view what;
};

void write_episodes(const analysis::Analysis& analysis, std::string_view heading, std::string_view column,
                    const std::vector<Episode>& episodes, std::size_t top, std::ostream& output) {
  if (episodes.empty()) return;
  Table table({{"thread", Align::left}, {"", Align::left}, {"lock", Align::left}, {std::string(column)}});
  for (const std::size_t index :
       ranked(episodes.size(), top, [&](std::size_t place) { return episodes[place].length; })) {
    const Episode& episode = episodes[index];
    table.add_row({thread_title(analysis.log, episode.thread), std::string(episode.what),
                   title_of(analysis, episode.lock), readable(episode.length)});
  }
  write_heading(heading, output);
  table.write(output);
  write_remainder(episodes.size(), top, output);
}

}  // namespace

void write_lock_summary(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const std::vector<LockId> locks = ranked_locks(analysis);
  if (!locks.empty()) {
    const std::span<const LockId> dearest = std::span(locks).first(std::min(top, locks.size()));
    write_locks(analysis, dearest, output);
    write_remainder(locks.size(), top, output);
    write_lengths(analysis, dearest, output);
    write_blame(analysis, top, output);
  }

  std::vector<Episode> losses;
  std::vector<Episode> open;
  for (const LockId id : analysis.selected_locks()) {
    const LockTimeline& lock = analysis.locks[raw(id)];
    const Time end = analysis.costs[raw(id)].end;
    for (const LockThread& thread : lock.threads()) {
      if (!analysis.selection.has(thread.id())) continue;
      if (thread.lost_time(end) != Duration{}) losses.push_back({id, thread.id(), thread.lost_time(end), ""});
      if (const std::optional<Time> since = thread.waiting_since())
        open.push_back({id, thread.id(), elapsed(*since, end), "waits for"});
      if (const std::optional<EventIndex> since = lock.holding_since(thread.id())) {
        open.push_back({id, thread.id(), elapsed(lock.time_of(*since), end), "holds"});
      }
    }
  }
  write_episodes(analysis, "Threads, by time lost to a lock", "lost", losses, top, output);
  write_episodes(analysis, "Still open at the end", "so far", open, top, output);
  if (!analysis.conditions.empty()) write_conditions(analysis, top, output);
}

}  // namespace ringside::report
