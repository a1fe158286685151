#include "report/page/page_tables.hpp"

#include "analysis/finding_message.hpp"
#include "analysis/spans.hpp"
#include "report/lock_ranking.hpp"
#include "report/page/page_strings.hpp"
#include "report/ranking.hpp"
#include "report/scope_story.hpp"

namespace ringside::report {
namespace {

using support::JsonWriter;

constexpr std::size_t kRows = 300;

template <typename Item, typename Write>
void write_table(JsonWriter& json, std::string_view key, const std::vector<Item>& items, Write write,
                 std::size_t left_out = 0) {
  json.key(key).object([&] {
    json.member("total", items.size() + left_out);
    json.objects("rows", std::span(items).first(std::min(items.size(), kRows)), write);
  });
}

void write_spread(JsonWriter& json, std::string_view key, const analysis::Spread& spread) {
  json.key(key).object([&] {
    json.member("count", spread.count);
    json.member("total", spread.total);
    json.member("median", spread.median);
    json.member("p99", spread.p99);
    json.member("longest", spread.longest);
    json.array("histogram", spread.histogram, [&](std::uint64_t count) { json.value(count); });
  });
}

void write_site(JsonWriter& json, std::string_view key, const log::Log& log, std::optional<SiteId> site) {
  json.member(key, site ? abridged(log.site_name(*site)) : "");
}

void write_stack(JsonWriter& json, std::string_view key, const log::Log& log, std::optional<SiteId> site) {
  constexpr std::size_t kMostFrames = 40;
  std::vector<std::string_view> frames;
  if (site && log.stacks.contains(*site)) frames = log.frames_of(*site);
  frames.resize(std::min(frames.size(), kMostFrames));
  json.array(key, frames, [&](std::string_view frame) { json.value(abridged(frame, 120)); });
}

void write_findings(const check::Replay& replay, JsonWriter& json) {
  const analysis::Analysis& analysis = replay.analysis;
  write_table(json, "failures", replay.failures, [&](const check::Failure& failure) {
    json.member("kind", check::name_of(failure.kind));
    json.member("line", failure.line);
    json.member("message", abridged(failure.message, 2000));
  });
  std::size_t steps_left = 2000;
  write_table(json, "findings", analysis.findings, [&](const log::Finding& finding) {
    json.member("kind", log::name_of(finding.kind));
    json.member("message", abridged(analysis::message_of(finding, analysis), 2000));
    if (finding.event == log::kNoEvent) return;
    json.member("time", offset_of(analysis, analysis.log.event(finding.event).time));
    json.member("thread", analysis.log.event(finding.event).thread);
    if (!finding.cycle || analysis.cycles[*finding.cycle].size() > steps_left) return;
    steps_left -= analysis.cycles[*finding.cycle].size();
    json.objects("steps", analysis.cycles[*finding.cycle], [&](const analysis::CycleStep& step) {
      json.member("thread", step.thread);
      json.member("time", offset_of(analysis, analysis.log.event(step.wait).time));
      json.member("text",
                  abridged(analysis::message_of(step, analysis.log, finding.kind == log::FindingKind::deadlock), 600));
    });
  });
}

void write_cost(JsonWriter& json, const log::Log& log, std::string_view name, const analysis::LockCost& cost) {
  json.member("name", abridged(name));
  json.member("lost", cost.lost);
  json.member("obtains", cost.obtains);
  json.member("contended", cost.contended_obtains);
  json.member("openWaits", cost.open_waits);
  json.member("holderOffCpu", cost.holder_preempted + cost.holder_asleep);
  write_spread(json, "waits", cost.waits);
  write_spread(json, "holds", cost.holds);
  const std::vector<BlameRow> blame = ranked_blame(log, cost);
  write_site(json, "holder", log, blame.empty() ? std::nullopt : blame.front().lines.holder);
  write_site(json, "waiter", log, blame.empty() ? std::nullopt : blame.front().lines.waiter);
}

void write_locks(const analysis::Analysis& analysis, JsonWriter& json) {
  const log::Log& log = analysis.log;
  std::vector<const analysis::LockResult*> costliest = analysis.selected_locks();
  std::ranges::sort(costliest, [](const analysis::LockResult* left, const analysis::LockResult* right) {
    return is_costlier(*left, *right);
  });
  costliest.resize(std::min(costliest.size(), kRows));
  write_table(
      json, "locks", analysis.families,
      [&](const analysis::LockFamily& family) {
        write_cost(json, log, family.locks == 1 ? log.locks[family.first] : family.name, family.cost);
        json.member("locks", family.locks);
        write_stack(json, "madeAt", log,
                    log.origins.contains(family.first) ? std::optional(log.origins.at(family.first)) : std::nullopt);
        json.array("members", costliest, [&](const analysis::LockResult* lock) {
          if (family.locks > 1 && log.locks.family(lock->id) == family.name)
            json.object([&] { write_cost(json, log, log.locks[lock->id], lock->cost); });
        });
      },
      analysis.left_out.families);
  write_table(
      json, "blame", ranked_blame(analysis),
      [&](const BlameRow& row) {
        json.member("lock", abridged(row.family->name));
        json.member("lost", row.lines.time);
        write_site(json, "holder", log, row.lines.holder);
        write_site(json, "waiter", log, row.lines.waiter);
        write_stack(json, "holderStack", log, row.worst_stacks.holder);
        write_stack(json, "waiterStack", log, row.worst_stacks.waiter);
      },
      analysis.left_out.blames);
}

void write_conditions(const analysis::Analysis& analysis, JsonWriter& json) {
  const log::Log& log = analysis.log;
  write_table(json, "conditions", analysis.condition_families, [&](const analysis::ConditionFamily& family) {
    json.member("name", abridged(family.name));
    json.member("isFutex", family.is_futex);
    json.member("asleep", family.asleep());
    json.member("notifies", family.notifies);
    write_spread(json, "sleeps", family.sleeps);
    write_site(json, "sleeper", log, main_site(log, family.sleep_sites));
    write_site(json, "waker", log, main_site(log, family.waker_sites));
    write_stack(json, "sleeperStack", log, main_site(log, family.sleep_sites));
    write_stack(json, "wakerStack", log, main_site(log, family.waker_sites));
  });
}

void write_off_cpu(const OffCpu& off_cpu, JsonWriter& json) {
  std::array<Duration, 3> parts{};
  for (const auto& [reason, part] : off_cpu)
    parts[class_of(reason) == SwitchReason::preempted ? 0 : class_of(reason) == SwitchReason::io ? 1 : 2] += part.time;
  json.member("preempted", parts[0]);
  json.member("io", parts[1]);
  json.member("asleep", parts[2]);
}

/// For each of these scopes and each slice of the log, the longest instance that began there.
std::map<ScopeId, std::map<std::uint64_t, analysis::Span>> strips_of(const analysis::Analysis& analysis,
                                                                     std::span<const std::size_t> places) {
  constexpr std::uint64_t kSlices = 160;
  std::map<ScopeId, std::map<std::uint64_t, analysis::Span>> strips;
  for (const std::size_t place : places) strips[analysis.scopes.scopes()[place].id];
  const std::uint64_t width = raw(elapsed(analysis.first_time, analysis.last_time)) / kSlices + 1;
  analysis::for_each_nested_span(analysis, [&](const analysis::Span& span) {
    const auto strip = span.kind == analysis::SpanKind::scope ? strips.find(ScopeId{span.subject}) : strips.end();
    if (strip == strips.end()) return;
    analysis::Span& longest =
        strip->second.try_emplace(raw(elapsed(analysis.first_time, span.from)) / width, span).first->second;
    if (elapsed(span.from, span.to) > elapsed(longest.from, longest.to)) longest = span;
  });
  return strips;
}

void write_scopes(const analysis::Analysis& analysis, JsonWriter& json) {
  const log::Log& log = analysis.log;
  const std::span<const ScopeTotals> scopes = analysis.scopes.scopes();
  const std::vector<std::size_t> places =
      ranked(scopes.size(), SIZE_MAX, [&](std::size_t place) { return scopes[place].total; });
  const auto strips = strips_of(analysis, std::span(places).first(std::min(places.size(), kRows)));
  const std::vector<Duration> longest_begun = analysis::longest_begun_by_scope(analysis);
  json.member("worstInstance", abridged(worst_instance_story(analysis), 2000));
  write_table(json, "scopes", places, [&](std::size_t place) {
    const ScopeTotals& scope = scopes[place];
    json.member("name", abridged(log.scopes[scope.id]));
    json.member("source", log.scope_sources.contains(scope.id) ? abridged(log.scope_sources.at(scope.id)) : "");
    json.member("isWorst", &scope == worst_scope(analysis));
    json.member("unfinished", scope.open);
    json.member("longestBegun", longest_begun[raw(scope.id)]);
    json.member("self", scope.self);
    json.member("lockWait", scope.lock_wait);
    write_spread(json, "lengths", analysis.scope_lengths[raw(scope.id)]);
    write_off_cpu(scope.off_cpu, json);
    json.objects("longest", std::views::iota(std::size_t{0}, scope.longest.size()), [&](std::size_t rank) {
      json.member("thread", scope.longest[rank].thread);
      json.member("from", offset_of(analysis, scope.longest[rank].from));
      json.member("length", scope.longest[rank].length);
      json.member("causes", abridged(causes_of(analysis, scope, rank), 600));
    });
    json.array("strip", std::views::values(strips.at(scope.id)), [&](const analysis::Span& span) {
      json.value(span.thread);
      json.value(offset_of(analysis, span.from));
      json.value(elapsed(span.from, span.to));
    });
  });
  const std::span<const ScopeCall> calls = analysis.scopes.calls();
  json.key("calls").object([&] {
    json.member("total", calls.size());
    json.objects("rows", calls_in_order(calls, kRows), [&](std::pair<std::uint32_t, std::uint32_t> placed) {
      const ScopeCall& call = calls[placed.first];
      json.member("name", abridged(log.scopes[call.id]));
      json.member("depth", placed.second);
      json.member("count", call.count);
      json.member("total", call.total);
      json.member("self", call.self);
      json.member("length", call.longest);
      json.member("thread", call.longest_on);
      json.member("from", offset_of(analysis, call.longest_from));
    });
  });
}

void write_threads(const analysis::Analysis& analysis, JsonWriter& json) {
  using analysis::SpanKind;
  const std::vector<const ThreadSchedule*> threads = analysis.selected_schedules();
  std::vector<std::array<Duration, analysis::kSpanKinds.size()>> times(threads.empty() ? 0
                                                                                       : analysis.log.threads.size());
  analysis::for_each_schedule_span(analysis, [&](const analysis::Span& span) {
    times[raw(span.thread)][raw(span.kind)] += elapsed(span.from, span.to);
  });
  const auto time_of = [&](std::size_t place, SpanKind kind) { return times[raw(threads[place]->id())][raw(kind)]; };
  const auto wanted_cpu = [&](std::size_t place) {
    return threads[place]->run_total().time + time_of(place, SpanKind::preempted) + time_of(place, SpanKind::woken);
  };
  write_table(json, "threads", ranked(threads.size(), SIZE_MAX, wanted_cpu), [&](std::size_t place) {
    const ThreadSchedule& thread = *threads[place];
    json.member("id", thread.id());
    json.member("name", abridged(log::thread_title(analysis.log, thread.id())));
    json.member("ran", thread.run_total().time);
    json.member("runs", thread.run_total().count);
    json.member("preempted", time_of(place, SpanKind::preempted));
    json.member("woken", time_of(place, SpanKind::woken));
    json.member("io", time_of(place, SpanKind::io));
    json.member("asleep", time_of(place, SpanKind::off_cpu));
    json.member("unexplained", analysis.unexplained_sleep.contains(thread.id())
                                   ? analysis.unexplained_sleep.at(thread.id())
                                   : Duration{});
  });
}

}  // namespace

void write_tables(const check::Replay& replay, JsonWriter& json) {
  write_findings(replay, json);
  write_locks(replay.analysis, json);
  write_conditions(replay.analysis, json);
  write_scopes(replay.analysis, json);
  write_threads(replay.analysis, json);
}

}  // namespace ringside::report
