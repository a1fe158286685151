#pragma once

#include "bench/scoreboard.hpp"

namespace ringside::bench {

/// Whole `ringside hunt` commands against plain runs of the same program, and two jobs against one.
void measure_hunt(Scoreboard& board);

}  // namespace ringside::bench
