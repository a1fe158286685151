// Deadlocks through a sleep, as on a future or in a nested monitor.
//
// The log does not say which thread should wake a sleeper. Its *wakers* are assumed to be the living threads that have
// notified its condition before. Every thread of its process counts as a waker if there are no such threads, or if all
// of them have also slept at the same site, as pool workers that post jobs for each other do.
//
// A sleeper is *stuck* when it has no time limit and no waker can run. Since wakers are a guess, a finding also needs
// either a thread that waits for a lock because of the sleeper, or a process in which every thread is stuck.
#pragma once

#include "analysis/cycles/wait_graph.hpp"

namespace ringside::analysis {

/// Adds a chain for each stuck sleeper that keeps a thread waiting for a lock. For any other process whose threads are
/// all stuck, adds one entry that lists them all.
void find_stuck_sleepers(const WaitGraph& graph, const FinalStates& final_states, std::vector<Cycle>& deadlocks);

}  // namespace ringside::analysis
