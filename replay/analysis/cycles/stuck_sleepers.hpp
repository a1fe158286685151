// Deadlocks through a sleep, as on a future or in a nested monitor.
//
// Nothing says which thread was to wake a sleeper. Its *wakers* are taken to be the living threads that have notified
// its condition before. They are all of its process when there are none, or when each has slept where it now does, as
// the workers of a pool that post jobs for each other. It is stuck when it has no time limit and no waker can run.
// Since wakers are a guess, a finding needs more: a thread that waits for a lock behind it, or a whole process that is
// stuck.
#pragma once

#include "analysis/cycles/wait_graph.hpp"

namespace ringside::analysis {

/// Adds a chain for each stuck sleeper that keeps a lock's waiter waiting. For each other process that has only stuck
/// threads, it adds them all.
void find_stuck_sleepers(const WaitGraph& graph, const LastMoments& moments, std::vector<Cycle>& deadlocks);

}  // namespace ringside::analysis
