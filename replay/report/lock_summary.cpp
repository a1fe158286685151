#include "report/lock_summary.hpp"

#include <set>
#include <tuple>

#include <fmt/core.h>

#include "report/ranking.hpp"

namespace ringside::report {
namespace {

using Align = Table::Align;

std::string title_of(const check::Replay& replay, std::size_t lock) {
  return log::shown(replay.log.locks[static_cast<LockId>(lock)]);
}

Duration total_wait(const LockTimeline& lock) {
  Duration total{};
  for (const LockThread& thread : lock.threads()) total += thread.wait_time();
  return total;
}

std::set<LockId> locks_missing_a_hold(const check::Replay& replay) {
  std::set<LockId> locks;
  for (const log::Finding& finding : replay.findings) {
    if (finding.kind == log::FindingKind::unmatched_release) locks.insert(replay.log.event(finding.event).lock());
  }
  return locks;
}

void write_locks(const check::Replay& replay, std::size_t top, std::ostream& output) {
  const Time end = replay.last_time;
  const std::set<LockId> incomplete = locks_missing_a_hold(replay);
  Table table({{"lock", Align::left},
               {"lost"},
               {"waited"},
               {"held"},
               {"held shared"},
               {"obtains"},
               {"threads"},
               {"most waiting"},
               {"", Align::left}});
  const auto cost_of = [&](std::size_t index) {
    const LockTimeline& lock = replay.locks[index];
    const LockFigures figures = lock.figures();
    return std::tuple(
        check::lost_time(lock, end), total_wait(lock),
        figures.hold.closed + figures.hold.open(end) + figures.shared_hold.closed + figures.shared_hold.open(end));
  };
  for (const std::size_t index : ranked(replay.locks.size(), top, cost_of)) {
    const LockTimeline& lock = replay.locks[index];
    const LockFigures figures = lock.figures();
    std::string note = figures.contended ? "" : "uncontended";
    if (!figures.contended && check::lost_time(lock, end) != Duration{})
      note = "a wait never ends, and no holder was seen";
    if (incomplete.contains(static_cast<LockId>(index))) note = "figures miss a hold: a release has no obtain";
    table.add_row({title_of(replay, index), readable(check::lost_time(lock, end)), readable(total_wait(lock)),
                   readable(figures.hold.closed), unless_zero(figures.shared_hold.closed), readable(figures.obtains),
                   readable(lock.threads().size()), readable(figures.max_waiters), note});
  }
  output << "\nLocks, by time lost to contention\n";
  table.write(output);
  write_remainder(replay.locks.size(), top, output);
}

struct Episode {
  std::size_t lock;
  ThreadId thread;
  Duration length;
  std::string_view what;
};

void write_episodes(const check::Replay& replay, std::string_view heading, std::string_view column,
                    const std::vector<Episode>& episodes, std::size_t top, std::ostream& output) {
  if (episodes.empty()) return;
  Table table({{"thread", Align::left}, {"", Align::left}, {"lock", Align::left}, {std::string(column)}});
  for (const std::size_t index :
       ranked(episodes.size(), top, [&](std::size_t place) { return episodes[place].length; })) {
    const Episode& episode = episodes[index];
    table.add_row({thread_title(replay.log, episode.thread), std::string(episode.what), title_of(replay, episode.lock),
                   readable(episode.length)});
  }
  output << '\n' << heading << '\n';
  table.write(output);
  write_remainder(episodes.size(), top, output);
}

}  // namespace

void write_lock_summary(const check::Replay& replay, std::size_t top, std::ostream& output) {
  if (replay.locks.empty()) return;
  write_locks(replay, top, output);

  const Time end = replay.last_time;
  std::vector<Episode> losses;
  std::vector<Episode> open;
  for (std::size_t index = 0; index < replay.locks.size(); ++index) {
    const LockTimeline& lock = replay.locks[index];
    for (const LockThread& thread : lock.threads()) {
      if (thread.lost_time(end) != Duration{}) losses.push_back({index, thread.id(), thread.lost_time(end), ""});
      if (const std::optional<Time> since = thread.waiting_since())
        open.push_back({index, thread.id(), elapsed(*since, end), "waits for"});
      if (const std::optional<EventIndex> since = lock.holding_since(thread.id())) {
        open.push_back({index, thread.id(), elapsed(lock.time_of(*since), end), "holds"});
      }
    }
  }
  write_episodes(replay, "Threads, by time lost to a lock", "lost", losses, top, output);
  write_episodes(replay, "Still open at the end", "so far", open, top, output);
}

}  // namespace ringside::report
