#pragma once

#include "harness/run.hpp"

namespace ringside::stress {

/// Hammers claim, publish and visit with self-checking samples, and prints what was exercised.
Verdict stress_ring(const Options& options);

}  // namespace ringside::stress
