#include "report/text/summary.hpp"

#include <array>

#include <fmt/format.h>

#include "analysis/finding_message.hpp"
#include "report/ranking.hpp"
#include "report/text/lock_summary.hpp"
#include "report/text/sched_summary.hpp"
#include "report/text/scope_summary.hpp"
#include "support/terminal.hpp"

namespace ringside::report {
namespace {

void write_ring(const check::RingResult& ring, std::size_t top, std::ostream& output) {
  output << fmt::format("\nRing: {}, {} dropped, {} resident\n", counted(ring.counters.claims, "claim"),
                        readable(ring.counters.dropped), readable(ring.counters.resident));
  for (std::size_t visit = 0; visit < std::min(top, ring.visits.size()); ++visit) {
    const std::vector<std::string>& names = ring.visits[visit];
    output << fmt::format("  visit {}:{}", visit + 1, names.empty() ? " nothing" : "");
    for (std::size_t index = 0; index < std::min(top, names.size()); ++index)
      output << ' ' << support::shown(names[index]);
    output << (names.size() > top ? " ...\n" : "\n");
  }
  write_remainder(ring.visits.size(), top, output);
}

void write_ticks(const check::Replay& replay, std::size_t top, std::ostream& output) {
  Table table({{"start"}, {"end"}, {"ticks a second"}, {"µs"}, {"ns"}});
  for (std::size_t index = 0; index < std::min(top, replay.results.ticks.size()); ++index) {
    const log::TickInterval& interval = replay.script.tick_intervals[index];
    table.add_row({std::to_string(raw(interval.start)), std::to_string(raw(interval.end)),
                   std::to_string(raw(interval.frequency)), readable(replay.results.ticks[index].microseconds),
                   readable(raw(replay.results.ticks[index].nanoseconds))});
  }
  write_heading("Ticks", output);
  table.write(output);
  write_remainder(replay.results.ticks.size(), top, output);
}

void write_spinning(std::string_view after, SpinCounts counts, std::ostream& output) {
  output << fmt::format("\nSpinning, after {}: {} a yield, and at most {} a step\n", after,
                        counted(counts.pauses_per_yield, "pause"), counted(counts.yields_per_step, "yield"));
}

void write_findings(const analysis::Analysis& analysis, std::string_view file, std::size_t top, std::ostream& output) {
  std::array<std::size_t, log::kFindingNames.size()> counts{};
  write_heading("Findings", output);
  for (const log::Finding& finding : analysis.findings) {
    if (counts[raw(finding.kind)]++ >= top) continue;
    output << fmt::format("  {}: {}: {}\n", support::place(file, finding.line),
                          support::styled(log::name_of(finding.kind), support::Style::bad, output),
                          analysis::message_of(finding, analysis));
  }
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] > top)
      output << fmt::format("  ... and {} more {}\n", readable(counts[kind] - top), log::kFindingNames[kind]);
  }
}

}  // namespace

void write_script_results(const check::Replay& replay, std::size_t top, std::ostream& output) {
  if (replay.results.ring) write_ring(*replay.results.ring, top, output);
  if (!replay.results.ticks.empty()) write_ticks(replay, top, output);
  if (!replay.results.spin.empty())
    write_spinning(counted(replay.results.spin.size(), "measurement"), replay.results.spin.back(), output);
  if (!replay.results.calibrations.empty()) {
    write_spinning(counted(replay.results.calibrations.size(), "request"), replay.results.calibrations.back().counts,
                   output);
  }
}

void write_summary(const check::Replay& replay, std::string_view file, std::size_t top, std::ostream& output) {
  output << support::place(file, 0);
  if (!replay.analysis.log.events.empty()) {
    output << fmt::format(": {} over {}", counted(replay.analysis.log.events.size(), "event"),
                          readable(elapsed(replay.analysis.first_time, replay.analysis.last_time)));
  }
  output << '\n';
  for (const std::string& caveat : caveats_of(replay.analysis)) output << caveat << '\n';
  if (!replay.analysis.findings.empty()) write_findings(replay.analysis, file, top, output);
  write_scope_summary(replay.analysis, top, output);
  write_lock_summary(replay.analysis, top, output);
  write_sched_summary(replay.analysis, top, output);
  write_script_results(replay, top, output);
  output << '\n' << verdict_of(replay) << '\n';
}

std::vector<std::string> caveats_of(const analysis::Analysis& analysis) {
  std::vector<std::string> caveats;
  if (analysis.gaps + analysis.dropped != 0) {
    caveats.push_back(fmt::format("Not everything was recorded ({} dropped, {}), and the figures cover what was.",
                                  readable(analysis.dropped), counted(analysis.gaps, "gap")));
  }
  for (const std::string& caveat : analysis.log.caveats) caveats.push_back("Note: " + support::printable(caveat) + '.');
  if (analysis.stalled != Duration{}) {
    caveats.push_back(fmt::format("The recorder held threads up for {} in all; `record --drop` loses events instead.",
                                  readable(analysis.stalled)));
  }
  Duration unexplained{};
  Duration off_cpu{};
  for (const auto& [thread, time] : analysis.unexplained_sleep) {
    unexplained += time;
    for (const auto& [reason, part] : analysis.schedule.find(thread)->wait_totals()) off_cpu += part.time;
  }
  if (percent(unexplained, off_cpu) >= 1) {
    caveats.push_back(fmt::format(
        "{} of sleep, {:.0f}% of the time off a CPU, is unexplained: I/O, timers, or locks that are not recorded.",
        readable(unexplained), percent(unexplained, off_cpu)));
  }
  return caveats;
}

std::string verdict_of(const check::Replay& replay) {
  if (!replay.failures.empty()) return counted(replay.failures.size(), "check") + " failed";
  if (replay.script.refusal) return "refused, as expected";
  std::string verdict = "invariants hold";
  if (!replay.script.expectations.empty() && replay.analysis.selection.is_everything())
    verdict += ", " + counted(replay.script.expectations.size(), "expectation") + " met";
  if (!replay.analysis.findings.empty()) verdict += ", " + counted(replay.analysis.findings.size(), "finding");
  if (replay.analysis.suppressed != 0) verdict += ", " + readable(replay.analysis.suppressed) + " suppressed";
  return verdict;
}

}  // namespace ringside::report
