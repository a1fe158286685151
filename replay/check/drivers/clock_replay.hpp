#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <ringside/spin_counts.hpp>

#include "check/failure.hpp"
#include "log/fixture_script.hpp"

namespace ringside::check {

struct TickResult {
  std::uint32_t microseconds = 0;
  Duration nanoseconds{};
};

/// Converts each interval on every path (dividing and not, with and without a 128-bit integer), which must agree.
std::vector<TickResult> replay_ticks(std::span<const log::TickInterval> intervals, std::vector<Failure>& failures);

/// The spin counts after each measurement.
std::vector<SpinCounts> replay_pauses(std::span<const double> pauses);

}  // namespace ringside::check
