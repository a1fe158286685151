#include "report/text/lock_summary.hpp"

#include <fmt/format.h>

#include "report/lock_ranking.hpp"
#include "report/ranking.hpp"

namespace ringside::report {
namespace {

using analysis::LockFamily;
using Align = Table::Align;

std::string site_cell(const log::Log& log, std::optional<SiteId> site, std::string_view otherwise = "?") {
  return support::printable(site ? log.site_name(*site) : otherwise);
}

std::string note_on(const LockFamily& family, const log::Log& log) {
  if (family.misses_a_hold) return "figures miss a hold: a release has no obtain";
  if (family.contended) return "";
  if (family.cost.lost == Duration{}) return "uncontended";
  return log.window && log.window->ends_early ? "a wait outlasts the range, and no holder was seen"
                                              : "a wait never ends, and no holder was seen";
}

void write_locks(const log::Log& log, std::span<const LockFamily> families, std::ostream& output) {
  Table table({{"lock", Align::left},
               {"locks"},
               {"lost"},
               {"waited"},
               {"held"},
               {"held shared"},
               {"obtains"},
               {"contended"},
               {"threads"},
               {"most waiting"},
               {"", Align::left}});
  for (const LockFamily& family : families) {
    const analysis::LockCost& cost = family.cost;
    table.add_row({support::shown(family.name), family.locks == 1 ? "" : readable(family.locks), readable(cost.lost),
                   readable(cost.waited), readable(family.hold), unless_zero(family.shared_hold),
                   readable(cost.obtains), unless_zero(cost.contended_obtains), readable(family.lost.size()),
                   readable(family.max_waiters), note_on(family, log)});
  }
  write_heading("Locks, by time lost to contention", output);
  table.write(output);
}

void write_lengths(const analysis::Analysis& analysis, std::span<const LockFamily> families, std::ostream& output) {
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
  for (const LockFamily& family : families) {
    const analysis::LockCost& cost = family.cost;
    if (cost.waits.count + cost.holds.count == 0) continue;
    has_rows = true;
    std::vector<std::string> row{support::shown(family.name)};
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

/// Writes the stacks side by side. Each starts at the frame that names its site, and goes outwards.
void write_stacks(const log::Log& log, std::span<const std::pair<std::string_view, std::optional<SiteId>>> stacks,
                  std::ostream& output) {
  constexpr std::size_t kMostFrames = 6;
  std::vector<Table::Column> columns;
  std::vector<std::vector<std::string>> rows;
  for (const auto& [heading, site] : stacks) {
    std::vector<std::string_view> frames = site ? log.frames_of(*site) : std::vector<std::string_view>();
    if (site) frames.erase(frames.begin(), std::ranges::find(frames, log.site_name(*site)));
    for (std::size_t depth = 0; frames.size() > 1 && depth < std::min(frames.size(), kMostFrames); ++depth) {
      if (depth == rows.size()) rows.emplace_back(stacks.size());
      rows[depth][columns.size()] = support::printable(frames[depth]);
    }
    columns.push_back({std::string(heading), Align::left});
  }
  if (rows.empty()) return;
  Table table(std::move(columns));
  for (std::vector<std::string>& row : rows) table.add_row(std::move(row));
  write_heading("The stacks of that first row", output);
  table.write(output);
}

void write_blame(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const log::Log& log = analysis.log;
  const std::vector<BlameRow> rows = ranked_blame(analysis);
  if (rows.empty()) return;
  Table table({{"lost"}, {"lock", Align::left}, {"held at", Align::left}, {"wanted at", Align::left}});
  for (const BlameRow& row : std::span(rows).first(std::min(top, rows.size()))) {
    table.add_row({readable(row.lines.time), support::shown(row.family->name), site_cell(log, row.lines.holder),
                   site_cell(log, row.lines.waiter)});
  }
  write_heading("Who made whom wait", output);
  table.write(output);
  write_remainder(rows.size() + analysis.left_out.blames, top, output);
  const analysis::Blame& worst = rows.front().worst_stacks;
  write_stacks(log, {{{"held at", worst.holder}, {"wanted at", worst.waiter}}}, output);
}

void write_conditions(const analysis::Analysis& analysis, bool of_futexes, std::size_t top, std::ostream& output) {
  const log::Log& log = analysis.log;
  std::vector<const analysis::ConditionFamily*> families;
  for (const analysis::ConditionFamily& family : analysis.condition_families) {
    if (family.is_futex == of_futexes && (!of_futexes || family.sleeps.count + family.unfinished.count != 0))
      families.push_back(&family);
  }
  if (families.empty()) return;
  Table table({{of_futexes ? "futex" : "condition", Align::left},
               {of_futexes ? "futexes" : "conditions"},
               {"asleep"},
               {"sleeps"},
               {"median"},
               {"longest"},
               {"still asleep"},
               {"notifies"},
               {"asleep at", Align::left},
               {"woken from", Align::left}});
  for (const analysis::ConditionFamily* const family : std::span(families).first(std::min(top, families.size()))) {
    table.add_row({support::shown(family->name), family->conditions == 1 ? "" : readable(family->conditions),
                   readable(family->asleep()), readable(family->sleeps.count), unless_zero(family->sleeps.median),
                   unless_zero(family->sleeps.longest), unless_zero(family->unfinished.count),
                   readable(family->notifies), site_cell(log, main_site(log, family->sleep_sites), ""),
                   site_cell(log, main_site(log, family->waker_sites), "")});
  }
  write_heading(of_futexes ? "Futexes, by time asleep: the program's own locks and queues, whose holders are not seen"
                           : "Conditions and semaphores, by time asleep, which is not contention",
                output);
  table.write(output);
  write_remainder(families.size(), top, output);
  if (!of_futexes) return;
  write_stacks(log,
               {{{"asleep at", main_site(log, families.front()->sleep_sites)},
                 {"woken from", main_site(log, families.front()->waker_sites)}}},
               output);
}

struct Episode {
  std::string lock;
  ThreadId thread;
  Duration length;
  std::string_view what;
};

void write_episodes(const log::Log& log, std::string_view heading, std::string_view column,
                    const std::vector<Episode>& episodes, std::size_t left_out, std::size_t top, std::ostream& output) {
  if (episodes.empty()) return;
  Table table({{"thread", Align::left}, {"", Align::left}, {"lock", Align::left}, {std::string(column)}});
  for (const std::size_t index :
       ranked(episodes.size(), top, [&](std::size_t place) { return episodes[place].length; })) {
    const Episode& episode = episodes[index];
    table.add_row({thread_title(log, episode.thread), std::string(episode.what), support::shown(episode.lock),
                   readable(episode.length)});
  }
  write_heading(heading, output);
  table.write(output);
  write_remainder(episodes.size() + left_out, top, output);
}

void write_threads_and_ends(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const log::Log& log = analysis.log;
  std::vector<Episode> losses;
  for (const LockFamily& family : analysis.families) {
    for (const auto& [thread, lost] : family.lost) {
      if (lost != Duration{}) losses.push_back({family.name, thread, lost, ""});
    }
  }
  std::vector<Episode> open;
  for (const analysis::LockResult* const lock : analysis.selected_locks()) {
    for (const analysis::LockUser& user : lock->users) {
      for (const auto& [since, what] : {std::pair(user.waiting_since, "waits for"), {user.holding_since, "holds"}}) {
        if (since && analysis.selection.has(user.id))
          open.push_back({log.locks[lock->id], user.id, elapsed(*since, lock->end), what});
      }
    }
  }
  write_episodes(log, "Threads, by time lost to a lock", "lost", losses, analysis.left_out.losses, top, output);
  write_episodes(log,
                 log.window && log.window->ends_early ? "Still open at the end of the range" : "Still open at the end",
                 "so far", open, 0, top, output);
}

}  // namespace

void write_lock_summary(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const std::span<const LockFamily> costliest =
      std::span(analysis.families).first(std::min(top, analysis.families.size()));
  const bool is_contended = !costliest.empty() && costliest.front().cost.lost != Duration{};
  if (!is_contended) write_conditions(analysis, true, top, output);
  if (!costliest.empty()) {
    write_locks(analysis.log, costliest, output);
    write_remainder(analysis.families.size() + analysis.left_out.families, top, output);
    if (std::ranges::any_of(costliest, [](const LockFamily& family) { return family.locks > 1; }))
      output << "  Locks made in one place share a row; --lock 'NAME*' opens it.\n";
    write_blame(analysis, top, output);
  }
  if (is_contended) write_conditions(analysis, true, top, output);
  write_lengths(analysis, costliest, output);
  write_threads_and_ends(analysis, top, output);
  write_conditions(analysis, false, top, output);
}

}  // namespace ringside::report
