#pragma once

#include "log/log.hpp"

namespace ringside::analysis {

/// Cuts the log down to a range of time, both ends included. What is open at `from` begins there.
void keep_between(log::Log& log, Time from, Time to);

}  // namespace ringside::analysis
