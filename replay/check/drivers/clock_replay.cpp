#include "check/drivers/clock_replay.hpp"

#include <ringside/detail/pause_history.hpp>
#include <ringside/ticks.hpp>

namespace ringside::check {
namespace {

bool portable_paths_give(std::uint64_t expected, const log::TickInterval& interval, detail::TimeUnit unit) {
  const std::uint64_t ticks = detail::ticks_between(interval.start, interval.end);
  return detail::scale_by_division<detail::PortableMath>(ticks, interval.frequency, unit) == expected &&
         detail::TickScale<detail::PortableMath>(interval.frequency, unit)(ticks) == expected;
}

}  // namespace

std::vector<TickResult> replay_ticks(std::span<const log::TickInterval> intervals, std::vector<Failure>& failures) {
  std::vector<TickResult> results;
  for (const log::TickInterval& interval : intervals) {
    const auto& [start, end, frequency, line] = interval;
    const TickResult divided{to_microseconds(start, end, frequency), to_nanoseconds(start, end, frequency)};
    const TickConverter converter(frequency);
    if (converter.to_microseconds(start, end) != divided.microseconds ||
        converter.to_nanoseconds(start, end) != divided.nanoseconds) {
      failures.push_back({Failure::Kind::invariant, line, "the converter disagrees with division"});
    }
    if (!portable_paths_give(divided.microseconds, interval, detail::kMicroseconds) ||
        !portable_paths_give(raw(divided.nanoseconds), interval, detail::kNanoseconds)) {
      failures.push_back({Failure::Kind::invariant, line, "the portable path disagrees with the 128-bit one"});
    }
    results.push_back(divided);
  }
  return results;
}

std::vector<SpinCounts> replay_pauses(std::span<const double> pauses) {
  std::vector<SpinCounts> counts;
  detail::PauseHistory history;
  for (const double pause : pauses) {
    history.record(pause);
    counts.push_back(history.counts());
  }
  return counts;
}

}  // namespace ringside::check
