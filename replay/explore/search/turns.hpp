// For the searches that let threads take turns, as a real scheduler does: who can run, and what to do when nobody can.
#pragma once

#include <span>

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

/// No thread can make progress. Ends the timed wait with the earliest deadline, and returns whether there was one.
inline bool time_out_a_wait(Execution& execution) {
  // A thread that has repeated its timed wait this often is skipped, so that later deadlines get to expire.
  constexpr std::uint32_t kMostRepeats = 100;
  Thread* next = nullptr;
  for (Thread* const thread : execution.threads().started()) {
    if (execution.loops().needs_probe(*thread) && thread->loop.repeats() >= kMostRepeats) continue;
    if (thread->deadline_ns && thread->status == Thread::Status::ready && !can_go(execution, *thread) &&
        (next == nullptr || thread->deadline_ns < next->deadline_ns))
      next = thread;
  }
  if (next == nullptr) return false;
  execution.apply(execution.newest_step(*next));
  Execution::prepare_to_expire(*next);
  if (execution.is_running()) execution.apply(execution.newest_step(*next));
  return true;
}

/// No thread can make progress. Probes the loops and lets the waits block, so that the StuckJudge sees every thread's
/// state.
inline void settle_stuck_threads(Execution& execution) {
  Graph& graph = execution.graph();
  const std::span<Thread* const> threads = execution.threads().started();
  for (Thread* const thread : threads) {
    if (execution.is_running() && (can_go(execution, *thread) || thread->deadline_ns))
      execution.probe_if_repeating(*thread);
  }
  for (Thread* const thread : threads) {
    // A probe found a bounded loop, whose thread may yet wake the others. So they must not stay marked as spinning.
    if (execution.outcome().ending() == Ending::run_again && thread->status == Thread::Status::spinning)
      graph[graph.last_of(thread->number)].step.loop = Loop::unknown;
    if (execution.is_running() && execution.threads().can_step(*thread) && !can_go(execution, *thread))
      execution.apply(execution.newest_step(*thread));
  }
}

}  // namespace ringside::explorer
