// Whether a run is worse than an earlier one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/comparison.hpp"

namespace ringside::report {

/// How much worse the later run may be.
struct Gate {
  double percent = 0;
  std::optional<Duration> noise;  ///< A smaller change is never a failure. Without it, that depends on the figure.
};

/// A sentence for each scope's total and distribution, and each lock's lost time, that grew by more than the gate
/// allows. A run that hung or was cut off has no figure for its worst part, so it gets one too.
std::vector<std::string> regressions(const RunFigures& before, const RunFigures& after, Gate gate);

}  // namespace ringside::report
