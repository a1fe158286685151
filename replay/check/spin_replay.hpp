#pragma once

#include <span>
#include <vector>

#include "check/replay.hpp"

namespace ringside::check {

/// Runs one calibrator through the requests, each on its simulated processor.
std::vector<CalibrationResult> replay_spin_requests(std::span<const log::SpinRequest> requests);

}  // namespace ringside::check
