#pragma once

#include "hunt/protocol/region.hpp"

namespace ringside::hunt {

/// Serves the controller until it goes away, and then exits. It returns only in the first process of each run.
void serve_runs(Region& region) noexcept;

}  // namespace ringside::hunt
