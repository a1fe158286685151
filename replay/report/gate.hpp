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
  /// A smaller change is never a failure. If unset, the threshold depends on the figure.
  std::optional<Duration> noise;
};

/// One sentence for each scope total, scope distribution and lock's lost time that grew by more than the gate allows. A
/// run that deadlocked or was truncated also gets a sentence, since its figures miss its worst part.
std::vector<std::string> regressions(const RunFigures& before, const RunFigures& after, Gate gate);

}  // namespace ringside::report
