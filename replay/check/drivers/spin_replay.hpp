#pragma once

#include <span>
#include <vector>

#include <ringside/spin_counts.hpp>

#include "log/fixture_script.hpp"

namespace ringside::check {

struct CalibrationResult {
  bool ran = false;
  std::vector<double> heard;  ///< The measurements that the calibrator's listener got in this pass.
  std::vector<double> measurements;
  SpinCounts counts;
};

/// Runs one calibrator through the requests, each on its simulated processor.
std::vector<CalibrationResult> replay_spin_requests(std::span<const log::SpinRequest> requests);

}  // namespace ringside::check
