#include "report/text/sched_summary.hpp"

#include <array>

#include <fmt/format.h>

#include "report/ranking.hpp"

namespace ringside::report {
namespace {

using Align = Table::Align;
void write_threads(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const Schedule& schedule = analysis.schedule;
  const std::vector<const ThreadSchedule*> threads = analysis.selected_schedules();
  std::vector<Table::Column> columns{{"thread", Align::left}, {"ran"}, {"runs"}, {"waited"}};
  for (const SwitchReason reason : kSwitchClasses) columns.push_back({std::string(name_of(reason))});
  columns.insert(columns.end(), {{"woken, not running"}, {"unexplained sleep"}});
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
    const auto unexplained = analysis.unexplained_sleep.find(thread.id());
    row.push_back(unless_zero(thread.runnable()));
    row.push_back(unexplained == analysis.unexplained_sleep.end() ? "" : unless_zero(unexplained->second));
    table.add_row(std::move(row));
  }
  write_heading(fmt::format("Threads, by time on a CPU, and why they waited ({} on {}; {} in {})",
                            counted(schedule.switch_count(), "switch", "es"), counted(schedule.cpu_count(), "CPU"),
                            readable(schedule.run_total().time), counted(schedule.run_total().count, "run")),
                output);
  table.write(output);
  write_remainder(threads.size(), top, output);
}

void write_fibers(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  const std::span<const Fiber> fibers = analysis.fibers.fibers();
  Table table({{"fiber", Align::left}, {"attached"}, {"ran"}, {"attaches"}});
  for (const std::size_t index :
       ranked(fibers.size(), top, [&](std::size_t place) { return fibers[place].attached; })) {
    const Fiber& fiber = fibers[index];
    table.add_row({support::shown(analysis.log.fibers[fiber.id]), readable(fiber.attached), readable(fiber.running),
                   readable(fiber.attaches)});
  }
  write_heading("Fibers, by time attached", output);
  table.write(output);
  write_remainder(fibers.size(), top, output);
}

}  // namespace

void write_sched_summary(const analysis::Analysis& analysis, std::size_t top, std::ostream& output) {
  if (!analysis.selected_schedules().empty()) write_threads(analysis, top, output);
  if (!analysis.fibers.fibers().empty()) write_fibers(analysis, top, output);
}

}  // namespace ringside::report
