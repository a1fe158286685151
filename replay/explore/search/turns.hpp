// For the searches that let threads take turns, as a real scheduler does: who can run, and what to do when nobody can.
#pragma once

#include "explore/run/execution.hpp"

namespace ringside::explorer {

/// Whether the thread can step, and would not block on the newest value.
inline bool can_go(Execution& execution, Thread& thread) {
  if (!execution.threads().can_step(thread)) return false;
  if (thread.next_kind != EventKind::read || is_atomic_access(thread.pending.action)) return true;
  const Graph& graph = execution.graph();
  const Step newest = execution.newest_step(thread);
  return effect_of(thread.pending, graph.value_at(thread.location, graph.rank_of(newest.link)), 0).kind !=
         Effect::Kind::blocks;
}

/// No thread can make progress. Probes the loops and lets the waits block, so that the StuckJudge sees every thread's
/// state.
inline void settle_stuck_threads(Execution& execution) {
  for (Thread* const thread : execution.threads().started()) {
    if (!execution.is_running() || !execution.threads().can_step(*thread)) continue;
    can_go(execution, *thread) ? execution.probe_if_repeating(*thread)
                               : execution.apply(execution.newest_step(*thread));
  }
}

}  // namespace ringside::explorer
