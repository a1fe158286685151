// Plans the rehearsals of an execution, so that each allocation shares an address with each block that could be freed
// before it. One rehearsal covers many such pairs. Each is *aimed* at one pair that is not yet covered, so every
// rehearsal covers something new.
#pragma once

#include <cstddef>
#include <vector>

#include "explore/run/execution.hpp"

namespace ringside::explorer {

struct Rehearsal {
  struct Reuse {
    AllocationLog::BlockId block;
    AllocationLog::BlockId donor;
    std::size_t size_class;
  };

  Plan plan;
  std::vector<Reuse> reuses;
};

/// For the complete execution that has just ended. `aim` picks the first pair to aim at.
std::vector<Rehearsal> plan_rehearsals(Execution& execution, std::size_t most, std::size_t aim);

}  // namespace ringside::explorer
