#pragma once

#include "harness/run.hpp"

namespace ringside::stress {

/// Starts, snapshots and stops captures under writers and at least 10,000 short-lived threads. Each file must replay
/// with no finding that a correct program cannot have, and agree with its capture's totals.
Verdict stress_captures(const Options& options);

}  // namespace ringside::stress
