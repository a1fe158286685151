#include "report/page/page.hpp"

#include <sstream>

#include "analysis/finding_message.hpp"
#include "report/lock_ranking.hpp"
#include "report/page/page_strings.hpp"
#include "report/page/page_timeline.hpp"
#include "report/ranking.hpp"
#include "report/text/summary.hpp"

namespace ringside::report {
namespace {

constexpr std::size_t kRows = 300;

template <typename Members>
void write_around(std::string_view file, std::ostream& output, Members write_members) {
  std::ostringstream data;
  support::JsonWriter json(data);
  json.object([&] {
    json.member("file", file);
    write_members(json);
  });
  output << page_opening;
  // A `<` occurs only inside JSON strings. It is escaped, because `</script>` in a name would end the element.
  for (std::string_view rest = data.view(); !rest.empty();) {
    const std::size_t plain = std::min(rest.find('<'), rest.size());
    output << rest.substr(0, plain) << (plain < rest.size() ? "\\u003c" : "");
    rest.remove_prefix(std::min(plain + 1, rest.size()));
  }
  output << page_closing;
}

/// The first rows of a table, and how many it has in all.
template <typename Item, typename Write>
void write_table(support::JsonWriter& json, std::string_view key, const std::vector<Item>& items, Write write) {
  json.key(key).object([&] {
    json.member("total", items.size());
    json.objects("rows", std::span(items).first(std::min(items.size(), kRows)), write);
  });
}

void write_spread(support::JsonWriter& json, std::string_view key, const analysis::Spread& spread) {
  json.key(key).object([&] {
    json.member("count", spread.count);
    json.member("total", spread.total);
    json.member("median", spread.median);
    json.member("p99", spread.p99);
    json.member("longest", spread.longest);
    json.array("histogram", spread.histogram, [&](std::uint64_t count) { json.value(count); });
  });
}

void write_findings(const check::Replay& replay, support::JsonWriter& json) {
  write_table(json, "failures", replay.failures, [&](const check::Failure& failure) {
    json.member("kind", check::name_of(failure.kind));
    json.member("line", failure.line);
    json.member("message", abridged(failure.message, 2000));
  });
  write_table(json, "findings", replay.analysis.findings, [&](const log::Finding& finding) {
    json.member("kind", log::name_of(finding.kind));
    json.member("message", abridged(analysis::message_of(finding, replay.analysis), 2000));
    if (finding.event == log::kNoEvent) return;
    json.member("time", elapsed(replay.analysis.first_time, replay.analysis.log.event(finding.event).time));
    json.member("thread", replay.analysis.log.event(finding.event).thread);
  });
}

void write_locks(const analysis::Analysis& analysis, support::JsonWriter& json) {
  write_table(json, "locks", ranked_locks(analysis), [&](LockId id) {
    const analysis::LockCost& cost = analysis.costs[raw(id)];
    json.member("name", abridged(analysis.log.locks[id]));
    json.member("family", abridged(family_of(analysis.log.locks[id])));
    json.member("lost", cost.lost);
    json.member("obtains", analysis.locks[raw(id)].figures().obtains);
    json.member("contended", cost.contended_obtains);
    json.member("neverEnded", std::ranges::count_if(analysis.locks[raw(id)].threads(), [&](const LockThread& thread) {
                  return thread.waiting_since() && analysis.selection.has(thread.id());
                }));
    json.member("holderOffCpu", cost.holder_preempted + cost.holder_asleep);
    write_spread(json, "waits", cost.waits);
    write_spread(json, "holds", cost.holds);
  });
  const auto site = [&](std::optional<SiteId> id) {
    return id ? abridged(analysis.log.sites[*id]) : "an unknown site";
  };
  write_table(json, "blame", ranked_blame(analysis), [&](const FamilyBlame& row) {
    json.member("lock", abridged(row.family));
    json.member("holder", site(row.blame.holder));
    json.member("waiter", site(row.blame.waiter));
    json.member("lost", row.blame.time);
  });
  const auto asleep = [&](std::size_t place) {
    return analysis.conditions[place].sleeps.total + analysis.conditions[place].unfinished.time;
  };
  write_table(json, "conditions", ranked(analysis.conditions.size(), SIZE_MAX, asleep), [&](std::size_t place) {
    json.member("name", abridged(analysis.log.conditions[static_cast<log::ConditionId>(place)]));
    json.member("asleep", asleep(place));
    json.member("notifies", analysis.conditions[place].notifies);
    write_spread(json, "sleeps", analysis.conditions[place].sleeps);
  });
}

/// Preempted, and off the CPU for any other reason.
void write_off_cpu(const OffCpu& off_cpu, support::JsonWriter& json) {
  std::array<Duration, 2> parts{};
  for (const auto& [reason, part] : off_cpu) parts[class_of(reason) == SwitchReason::preempted ? 0 : 1] += part.time;
  json.member("preempted", parts[0]);
  json.member("asleep", parts[1]);
}

void write_scopes_and_threads(const analysis::Analysis& analysis, support::JsonWriter& json) {
  const std::span<const ScopeTotals> scopes = analysis.scopes.scopes();
  write_table(json, "scopes", ranked(scopes.size(), SIZE_MAX, [&](std::size_t place) { return scopes[place].total; }),
              [&](std::size_t place) {
                json.member("name", abridged(analysis.log.scopes[scopes[place].id]));
                json.member("self", scopes[place].self);
                write_spread(json, "lengths", analysis.scope_lengths[raw(scopes[place].id)]);
                write_off_cpu(scopes[place].off_cpu, json);
              });
  const std::vector<const ThreadSchedule*> threads = analysis.selected_schedules();
  const auto ran = [&](std::size_t place) { return threads[place]->run_total().time; };
  write_table(json, "threads", ranked(threads.size(), SIZE_MAX, ran), [&](std::size_t place) {
    json.member("name", abridged(log::thread_title(analysis.log, threads[place]->id())));
    json.member("ran", ran(place));
    json.member("runs", threads[place]->run_total().count);
    write_off_cpu(threads[place]->wait_totals(), json);
  });
}

}  // namespace

void write_page(const check::Replay& replay, std::string_view file, std::ostream& output) {
  write_around(file, output, [&](support::JsonWriter& json) {
    json.member("events", replay.analysis.log.events.size());
    json.member("length", elapsed(replay.analysis.first_time, replay.analysis.last_time));
    json.member("dropped", replay.analysis.dropped);
    json.member("gaps", replay.analysis.gaps);
    json.member("verdict", verdict_of(replay));
    json.member("offset", replay.analysis.log.window.value_or(log::Window{}).offset);
    json.member("isFiltered", !replay.analysis.selection.is_everything());
    write_findings(replay, json);
    write_locks(replay.analysis, json);
    write_scopes_and_threads(replay.analysis, json);
    json.key("timeline").object([&] { write_timeline(replay.analysis, json); });
  });
}

void write_page(const log::ScheduleFile& schedule, std::string_view file, std::ostream& output) {
  write_around(file, output, [&](support::JsonWriter& json) {
    json.member("check", schedule.check);
    json.member("verdict", schedule.verdict);
    json.member("explanation", schedule.explanation);
    json.objects("steps", schedule.steps, [&](const log::ScheduleStep& step) {
      json.member("thread", step.thread);
      json.member("operation", step.operation);
      json.member("reads", step.reads);
      json.member("starts", step.starts);
      json.member("comment", step.comment);
    });
  });
}

}  // namespace ringside::report
