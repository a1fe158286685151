#include "report/comparison.hpp"

#include <fmt/format.h>

#include "report/lock_ranking.hpp"
#include "report/ranking.hpp"
#include "support/json_writer.hpp"

namespace ringside::report {
namespace {

std::string lasting_name(std::string_view name) {
  const std::string_view family = family_of(name);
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

std::string change(Duration before, Duration after) {
  if (before == after) return "";
  return before == Duration{} ? "new" : fmt::format("{:+.0f}%", percent(after, before) - 100);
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
                   both(was.count, is.count), both(was.contended, is.contended), both(was.longest, is.longest)});
  }
  write_heading(heading, output);
  table.write(output);
  write_remainder(rows.size(), top, output);
}

}  // namespace

RunFigures::RunFigures(const analysis::Analysis& analysis) : length(elapsed(analysis.first_time, analysis.last_time)) {
  for (const LockId id : analysis.selected_locks()) {
    const analysis::LockCost& cost = analysis.costs[raw(id)];
    RunFigures::Row& row = locks[lasting_name(analysis.log.locks[id])];
    row = {row.time + cost.lost, row.count + analysis.locks[raw(id)].figures().obtains,
           row.contended + cost.contended_obtains, std::max(row.longest, cost.waits.longest)};
  }
  for (const ScopeTotals& scope : analysis.scopes.scopes()) {
    scopes[analysis.log.scopes[scope.id]] = {scope.total, scope.count, 0,
                                             analysis.scope_lengths[raw(scope.id)].longest};
  }
  for (const log::Finding& finding : analysis.findings) ++findings[log::name_of(finding.kind)];
}

void write_comparison(const RunFigures& before, const RunFigures& after, std::size_t top, std::ostream& output) {
  constexpr Table::Align kLeft = Table::Align::left;
  output << fmt::format("Length of the run: {} -> {}\n", readable(before.length), readable(after.length));
  for (const auto& [kind, counts] : paired(before.findings, after.findings)) {
    output << fmt::format("Findings of {}: {}\n", kind, both(counts.first, counts.second));
  }
  write_rows("Locks, by change in time lost",
             Table({{"lock", kLeft}, {"lost"}, {"change"}, {"obtains"}, {"contended"}, {"longest wait"}}), before.locks,
             after.locks, top, output);
  write_rows("Scopes, by change in total time",
             Table({{"scope", kLeft}, {"total"}, {"change"}, {"count"}, {""}, {"longest"}}), before.scopes,
             after.scopes, top, output);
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
      json.member("max_wait_ns", lock.second.longest);
    });
    json.objects("scopes", run.scopes, [&](const std::pair<const std::string, RunFigures::Row>& scope) {
      json.member("name", scope.first);
      json.member("total_ns", scope.second.time);
      json.member("count", scope.second.count);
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
