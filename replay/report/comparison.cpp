#include "report/comparison.hpp"

#include <fmt/format.h>

#include "analysis/spans.hpp"
#include "report/ranking.hpp"
#include "support/json_writer.hpp"

namespace ringside::report {
namespace {

std::string lasting_name(std::string_view name) {
  const std::string_view family = log::family_of(name);
  const std::size_t colon = family.find_last_not_of("0123456789");
  const bool has_line = colon != std::string_view::npos && family[colon] == ':' && family.find('@') < colon;
  return std::string(has_line ? family.substr(0, colon) : family);
}

template <typename Key, typename Value>
std::vector<std::pair<Key, std::pair<Value, Value>>> paired(const std::map<Key, Value>& before,
                                                            const std::map<Key, Value>& after) {
  std::map<Key, std::pair<Value, Value>> both;
  for (const auto& [key, value] : before) both[key].first = value;
  for (const auto& [key, value] : after) both[key].second = value;
  return {both.begin(), both.end()};
}

template <typename Quantity>
std::string both(Quantity before, Quantity after) {
  return before == Quantity{} && after == Quantity{} ? "" : readable(before) + " -> " + readable(after);
}

void write_rows(std::string_view heading, Table table, const std::map<std::string, RunFigures::Row>& before,
                const std::map<std::string, RunFigures::Row>& after, std::size_t top, std::ostream& output) {
  const auto rows = paired(before, after);
  if (rows.empty()) return;
  const auto difference = [&](std::size_t place) {
    const auto& [was, is] = rows[place].second;
    return (was.time - is.time) + (is.time - was.time);
  };
  for (const std::size_t place : ranked(rows.size(), top, difference)) {
    const auto& [was, is] = rows[place].second;
    table.add_row({support::shown(rows[place].first), both(was.time, is.time), change(was.time, is.time),
                   both(was.count, is.count), both(was.contended, is.contended), both(was.median, is.median),
                   change(was.median, is.median), both(was.p99, is.p99), change(was.p99, is.p99),
                   both(was.longest, is.longest)});
  }
  write_heading(heading, output);
  table.write(output);
  write_remainder(rows.size(), top, output);
}

std::uint64_t count_inner_gaps(const analysis::Analysis& analysis) {
  using log::EventKind;
  enum class Seen : std::uint8_t { nothing, event, empty_gap };
  if (analysis.gaps == 0) return 0;
  std::vector<Seen> last(analysis.log.threads.size());
  std::uint64_t gaps = 0;
  const log::Kinds kinds{EventKind::gap, EventKind::start, EventKind::begin, EventKind::wait, EventKind::wait_shared};
  analysis.order.for_each(kinds, [&](const log::Event& event, EventIndex) {
    Seen& seen = last[raw(event.thread)];
    const bool is_gap = event.kind() == EventKind::gap;
    if (!analysis.selection.has(event.thread) || (is_gap && seen == Seen::nothing)) return;
    gaps += (is_gap ? event.dropped() != 0 : seen == Seen::empty_gap) ? 1 : 0;
    seen = is_gap && event.dropped() == 0 ? Seen::empty_gap : Seen::event;
  });
  return gaps;
}

}  // namespace

void RunFigures::Row::add_lock(const Row& other) noexcept {
  time += other.time;
  count += other.count;
  contended += other.contended;
  median = std::max(median, other.median);
  p99 = std::max(p99, other.p99);
  longest = std::max(longest, other.longest);
}

RunFigures::RunFigures(const analysis::Analysis& analysis, std::span<const std::string> scope_patterns)
    : length(elapsed(analysis.first_time, analysis.last_time)), gaps(count_inner_gaps(analysis)) {
  for (const analysis::LockFamily& family : analysis.families) {
    const analysis::LockCost& cost = family.cost;
    locks[lasting_name(family.name)].add_lock(
        {cost.lost, cost.obtains, cost.contended_obtains, cost.waits.median, cost.waits.p99, cost.waits.longest});
  }
  const std::vector<Duration> longest_begun = analysis::longest_begun_by_scope(analysis);
  for (const ScopeTotals& scope : analysis.scopes.scopes()) {
    const std::string& name = analysis.log.scopes[scope.id];
    const analysis::Spread& lengths = analysis.scope_lengths[raw(scope.id)];
    const auto matches = [&](const std::string& pattern) { return analysis::matches(pattern, name); };
    if (scope_patterns.empty() || std::ranges::any_of(scope_patterns, matches))
      scopes[name] = {scope.total,
                      scope.count,
                      0,
                      lengths.median,
                      lengths.p99,
                      lengths.longest,
                      longest_begun[raw(scope.id)],
                      analysis.scope_quantiles[raw(scope.id)]};
  }
  for (const log::Finding& finding : analysis.findings) ++findings[log::name_of(finding.kind)];
}

void join_moved_locks(RunFigures& before, RunFigures& after) {
  const auto joined = [](const RunFigures& run, const RunFigures& other) {
    std::map<std::string, RunFigures::Row> locks;
    for (const auto& [name, row] : run.locks)
      locks[other.locks.contains(name) ? name : name.substr(0, name.rfind("+0x"))].add_lock(row);
    return locks;
  };
  std::tie(before.locks, after.locks) = std::pair(joined(before, after), joined(after, before));
}

std::string change(Duration before, Duration after) {
  if (before == after) return "";
  return before == Duration{} ? "new" : fmt::format("{:+.0f}%", percent(after, before) - 100);
}

void write_comparison(const RunFigures& before, const RunFigures& after, std::size_t top, std::ostream& output) {
  constexpr Table::Align kLeft = Table::Align::left;
  output << fmt::format("Length of the run: {} -> {}\n", readable(before.length), readable(after.length));
  for (const auto& [kind, counts] : paired(before.findings, after.findings)) {
    output << fmt::format("Findings of {}: {}\n", kind, both(counts.first, counts.second));
  }
  write_rows("Locks, by change in time lost",
             Table({{"lock", kLeft},
                    {"lost"},
                    {"change"},
                    {"obtains"},
                    {"contended"},
                    {"median wait"},
                    {"change"},
                    {"p99"},
                    {"change"},
                    {"longest"}}),
             before.locks, after.locks, top, output);
  write_rows("Scopes, by change in total time",
             Table({{"scope", kLeft},
                    {"total"},
                    {"change"},
                    {"count"},
                    {""},
                    {"median"},
                    {"change"},
                    {"p99"},
                    {"change"},
                    {"longest"}}),
             before.scopes, after.scopes, top, output);
}

void write_json_comparison(const RunFigures& before, const RunFigures& after, std::ostream& output) {
  support::JsonWriter json(output);
  const auto write_run = [&](const RunFigures& run) {
    json.member("length_ns", run.length);
    json.objects("locks", run.locks, [&](const std::pair<const std::string, RunFigures::Row>& lock) {
      json.member("name", lock.first);
      json.member("lost_ns", lock.second.time);
      json.member("obtains", lock.second.count);
      json.member("contended_obtains", lock.second.contended);
      json.member("median_wait_ns", lock.second.median);
      json.member("p99_wait_ns", lock.second.p99);
      json.member("max_wait_ns", lock.second.longest);
    });
    json.objects("scopes", run.scopes, [&](const std::pair<const std::string, RunFigures::Row>& scope) {
      json.member("name", scope.first);
      json.member("total_ns", scope.second.time);
      json.member("count", scope.second.count);
      json.member("median_ns", scope.second.median);
      json.member("p99_ns", scope.second.p99);
      json.member("max_ns", scope.second.longest);
    });
    json.key("findings").object([&] {
      for (const auto& [kind, count] : run.findings) json.member(kind, count);
    });
  };
  json.object([&] {
    json.key("before").object([&] { write_run(before); });
    json.key("after").object([&] { write_run(after); });
  });
  output.put('\n');
}

}  // namespace ringside::report
