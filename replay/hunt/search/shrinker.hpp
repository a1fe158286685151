#pragma once

#include "hunt/search/runner.hpp"
#include "support/progress.hpp"

namespace ringside::hunt {

struct Shrunk {
  Schedule schedule;
  bool is_cut_short = false;  ///< Shrinking was ended by the limit on runs or on time, or by a signal.
};

/// A schedule that fails in the same way, with as few preemptions as it finds, and then as few choices and turns.
Shrunk shrink(Runner& runner, Schedule schedule, const RunResult& failure, const Budget& budget,
              const support::Progress& progress);

}  // namespace ringside::hunt
