#include "report/text/sched_summary.hpp"

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/ranking.hpp"

namespace ringside::report {
namespace {

using Align = Table::Align;
void write_threads(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const Schedule& schedule = analysis.schedule;
  const std::vector<const ThreadSchedule*> threads = analysis.selected_schedules();
  std::vector<Table::Column> columns{{"thread", Align::left}, {"ran"}, {"runs"}, {"waited"}};
  for (const SwitchReason reason : kSwitchClasses) columns.push_back({std::string(name_of(reason))});
  Table table(std::move(columns));
  for (const std::size_t index :
       ranked(threads.size(), top, [&](std::size_t place) { return threads[place]->run_total().time; })) {
    const ThreadSchedule& thread = *threads[index];
    Duration waited{};
    std::array<Duration, kSwitchClasses.size()> by_class{};
    for (const auto& [reason, part] : thread.wait_totals()) {
      waited += part.time;
      by_class[raw(class_of(reason))] += part.time;
    }
    std::vector<std::string> row{thread_title(analysis.log, thread.id()), readable(thread.run_total().time),
                                 readable(thread.run_total().count), readable(waited)};
    std::ranges::transform(by_class, std::back_inserter(row), unless_zero<Duration>);
    table.add_row(std::move(row));
  }
  write_heading(fmt::format("Threads, by time on a CPU, and why they waited ({} on {}; {} in {})",
                            counted(schedule.switch_count(), "switch", "es"), counted(schedule.cpu_count(), "CPU"),
                            readable(schedule.run_total().time), counted(schedule.run_total().count, "run")),
                output);
  table.write(output);
  write_remainder(threads.size(), top, output);
}

std::string off_cpu_of(const ScopeTotals& scope) {
  std::vector<std::string> parts;
  for (const auto& [reason, part] : scope.off_cpu) {
    parts.push_back(fmt::format("{} {} ({:.0f}%, {}x)", name_of(reason), readable(part.time),
                                percent(part.time, scope.total), part.count));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void write_scopes(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const std::span<const ScopeTotals> scopes = analysis.scopes.scopes();
  Table table({{"scope", Align::left},
               {"count"},
               {"unfinished"},
               {"total"},
               {"self"},
               {"median"},
               {"p99"},
               {"longest"},
               {"off the CPU", Align::left}});
  for (const std::size_t index : ranked(scopes.size(), top, [&](std::size_t place) { return scopes[place].total; })) {
    const ScopeTotals& scope = scopes[index];
    const analysis::Spread& lengths = analysis.scope_lengths[raw(scope.id)];
    table.add_row({support::shown(analysis.log.scopes[scope.id]), readable(scope.count), unless_zero(scope.open),
                   readable(scope.total), readable(scope.self), readable(lengths.median), readable(lengths.p99),
                   readable(lengths.longest), off_cpu_of(scope)});
  }
  write_heading("Scopes, by total time", output);
  table.write(output);
  write_remainder(scopes.size(), top, output);
}

void write_fibers(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const std::span<const Fiber> fibers = analysis.fibers.fibers();
  Table table({{"fiber", Align::left}, {"attached"}, {"ran"}, {"attaches"}});
  for (const std::size_t index :
       ranked(fibers.size(), top, [&](std::size_t place) { return fibers[place].attached; })) {
    const Fiber& fiber = fibers[index];
    table.add_row({support::shown(analysis.log.fibers[fiber.id]), readable(fiber.attached), readable(fiber.running),
                   readable(fiber.intervals.size())});
  }
  write_heading("Fibers, by time attached", output);
  table.write(output);
  write_remainder(fibers.size(), top, output);
}

}  // namespace

void write_sched_summary(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  if (!analysis.selected_schedules().empty()) write_threads(analysis, top, output);
  if (!analysis.scopes.scopes().empty()) write_scopes(analysis, top, output);
  if (!analysis.fibers.fibers().empty()) write_fibers(analysis, top, output);
}

}  // namespace ringside::report
