#include "report/text/summary.hpp"

#include <array>

#include <fmt/format.h>

#include "check/finding_message.hpp"
#include "report/ranking.hpp"
#include "report/text/lock_summary.hpp"
#include "report/text/sched_summary.hpp"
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
  for (std::size_t index = 0; index < std::min(top, replay.ticks.size()); ++index) {
    const log::TickInterval& interval = replay.log.tick_intervals[index];
    table.add_row({std::to_string(raw(interval.start)), std::to_string(raw(interval.end)),
                   std::to_string(raw(interval.frequency)), readable(replay.ticks[index].microseconds),
                   readable(raw(replay.ticks[index].nanoseconds))});
  }
  write_heading("Ticks", output);
  table.write(output);
  write_remainder(replay.ticks.size(), top, output);
}

void write_spinning(std::string_view after, SpinCounts counts, std::ostream& output) {
  output << fmt::format("\nSpinning, after {}: {} a yield, and at most {} a step\n", after,
                        counted(counts.pauses_per_yield, "pause"), counted(counts.yields_per_step, "yield"));
}

void write_findings(const check::Replay& replay, std::string_view file, std::size_t top, std::ostream& output) {
  std::array<std::size_t, log::kFindingNames.size()> counts{};
  write_heading("Findings", output);
  for (const log::Finding& finding : replay.findings) {
    if (counts[raw(finding.kind)]++ >= top) continue;
    output << fmt::format("  {}: {}: {}\n", support::place(file, finding.line),
                          support::styled(log::name_of(finding.kind), support::Style::bad, output),
                          check::message_of(finding, replay));
  }
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] > top)
      output << fmt::format("  ... and {} more {}\n", readable(counts[kind] - top), log::kFindingNames[kind]);
  }
}

}  // namespace

void write_summary(const check::Replay& replay, std::string_view file, std::size_t top, std::ostream& output) {
  output << support::place(file, 0);
  if (!replay.log.events.empty()) {
    output << fmt::format(": {} over {}", counted(replay.log.events.size(), "event"),
                          readable(elapsed(replay.first_time, replay.last_time)));
  }
  output << '\n';
  if (replay.gaps + replay.dropped != 0) {
    output << fmt::format("Not everything was recorded ({} dropped, {}), and the figures cover what was.\n",
                          readable(replay.dropped), counted(replay.gaps, "gap"));
  }
  if (!replay.findings.empty()) write_findings(replay, file, top, output);
  write_lock_summary(replay, top, output);
  write_sched_summary(replay, top, output);
  if (replay.ring) write_ring(*replay.ring, top, output);
  if (!replay.ticks.empty()) write_ticks(replay, top, output);
  if (!replay.spin.empty()) write_spinning(counted(replay.spin.size(), "measurement"), replay.spin.back(), output);
  if (!replay.calibrations.empty()) {
    write_spinning(counted(replay.calibrations.size(), "request"), replay.calibrations.back().counts, output);
  }
  output << '\n' << verdict_of(replay) << '\n';
}

std::string verdict_of(const check::Replay& replay) {
  if (!replay.failures.empty()) return counted(replay.failures.size(), "check") + " failed";
  if (replay.log.refusal) return "refused, as expected";
  std::string verdict = "invariants hold";
  if (!replay.log.expectations.empty() && replay.selection.is_everything())
    verdict += ", " + counted(replay.log.expectations.size(), "expectation") + " met";
  if (!replay.findings.empty()) verdict += ", " + counted(replay.findings.size(), "finding");
  return verdict;
}

}  // namespace ringside::report
