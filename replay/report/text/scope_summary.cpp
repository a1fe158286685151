#include "report/text/scope_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/ranking.hpp"
#include "report/scope_story.hpp"

namespace ringside::report {
namespace {

std::string off_cpu_of(const ScopeTotals& scope) {
  std::vector<std::string> parts;
  for (const auto& [reason, part] : scope.off_cpu) {
    parts.push_back(fmt::format("{} {} ({:.0f}%, {}x)", name_of(reason), readable(part.time),
                                percent(part.time, scope.total), part.count));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void write_totals(const analysis::Analysis& analysis, std::span<const std::size_t> places, std::ostream& output) {
  const log::Log& log = analysis.log;
  Table table({{"scope", Table::Align::left},
               {"count"},
               {"unfinished"},
               {"total"},
               {"self"},
               {"median"},
               {"p99"},
               {"longest"},
               {"lost to locks"},
               {"off the CPU", Table::Align::left},
               {"source", Table::Align::left}});
  for (const std::size_t place : places) {
    const ScopeTotals& scope = analysis.scopes.scopes()[place];
    const analysis::Spread& lengths = analysis.scope_lengths[raw(scope.id)];
    table.add_row({scope_title(log, scope.id), readable(scope.count), unless_zero(scope.open), readable(scope.total),
                   readable(scope.self), readable(lengths.median), readable(lengths.p99), readable(lengths.longest),
                   unless_zero(scope.lock_wait), off_cpu_of(scope),
                   log.scope_sources.contains(scope.id) ? support::printable(log.scope_sources.at(scope.id)) : ""});
  }
  write_heading("Scopes, by total time", output);
  table.write(output);
}

void write_longest(const analysis::Analysis& analysis, std::span<const std::size_t> places, std::ostream& output) {
  Table table(
      {{"scope", Table::Align::left}, {"took"}, {"thread", Table::Align::left}, {"at"}, {"why", Table::Align::left}});
  for (const std::size_t place : places) {
    const ScopeTotals& scope = analysis.scopes.scopes()[place];
    if (scope.longest.empty()) continue;
    const ScopeInstance& instance = scope.longest.front();
    table.add_row({scope_title(analysis.log, scope.id), readable(instance.length),
                   log::thread_title(analysis.log, instance.thread),
                   readable_moment(offset_of(analysis, instance.from), instance.length),
                   causes_of(analysis, scope, 0)});
  }
  write_heading("The longest instance of each", output);
  table.write(output);
}

void write_call_tree(const analysis::Analysis& analysis, std::size_t rows, std::ostream& output) {
  constexpr std::uint32_t kDeepestIndent = 30;
  const std::span<const ScopeCall> calls = analysis.scopes.calls();
  if (std::ranges::all_of(calls, [](const ScopeCall& call) { return call.parent == ScopeCall::kNone; })) return;
  Table table({{"scope", Table::Align::left}, {"count"}, {"total"}, {"self"}, {"longest"}});
  for (const auto& [place, depth] : calls_in_order(calls, rows)) {
    const ScopeCall& call = calls[place];
    table.add_row(
        {std::string(std::size_t{2} * std::min(depth, kDeepestIndent), ' ') + scope_title(analysis.log, call.id),
         readable(call.count), readable(call.total), readable(call.self), readable(call.longest)});
  }
  write_heading("The call tree", output);
  table.write(output);
  write_remainder(calls.size(), rows, output);
}

}  // namespace

void write_scope_summary(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const std::span<const ScopeTotals> scopes = analysis.scopes.scopes();
  if (scopes.empty()) return;
  const std::string story = worst_instance_story(analysis);
  if (!story.empty()) output << '\n' << story << '\n';
  const std::vector<std::size_t> places =
      ranked(scopes.size(), top, [&](std::size_t place) { return scopes[place].total; });
  write_totals(analysis, places, output);
  write_remainder(scopes.size(), top, output);
  if (!story.empty()) write_longest(analysis, places, output);
  write_call_tree(analysis, 2 * top, output);
}

}  // namespace ringside::report
