#pragma once

#include <vector>

#include "check/replay.hpp"

namespace ringside::check {

/// A shortest cycle through the first thread of each group that wait for one another at the end.
/// The steps have their threads and locks only.
std::vector<Cycle> find_deadlocks(const Replay& replay);

}  // namespace ringside::check
