// The explorer beside Relacy, each as a whole program, on the ring with 2 slots, 2 writers of 2 samples and a visitor.
#pragma once

#include "bench/scoreboard.hpp"

namespace ringside::bench {

void register_explorer_benchmarks();

/// Peak memory of an exhaustive search, over that of a tenth as many executions.
double explorer_memory_growth();

/// Prints the executions and the CPU time of whole searches, and adds what a second job gains.
void measure_searches(Scoreboard& board);

}  // namespace ringside::bench
