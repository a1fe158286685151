// The memory model, applied to the operation that a thread wants next: which steps it may take, and what it gets back.
#pragma once

#include <algorithm>

#include "explore/model/graph.hpp"
#include "explore/model/seq_cst.hpp"
#include "explore/run/threads/thread_table.hpp"

namespace ringside::explorer {

/// For a read or a write, the thread's `location` must be up to date; see Memory::locate().
class StepRules {
 public:
  StepRules(Graph& graph, const ThreadTable& threads) : graph_(graph), threads_(threads) {}

  /// The oldest rank that the thread may read, or write after.
  [[nodiscard]] int oldest_visible_to(const Thread& thread) const {
    return graph_.oldest_visible(thread.location, graph_.view_after(graph_.last_of(thread.number)));
  }
  /// Whether the step is one of the thread's choices, leaving the seq_cst order aside.
  [[nodiscard]] bool is_coherent(const Thread& thread, const Step& step) const;
  /// Whether the seq_cst order would still have no cycle after this step. The graph is left as it was.
  [[nodiscard]] bool keeps_seq_cst(const Thread& thread, const Step& step);
  /// The same for the event that was just added.
  [[nodiscard]] bool last_event_keeps_seq_cst() { return seq_cst_.allows_last(graph_); }

  /// Gives the thread the result of its read or write. A read may block it, or leave it in the middle of an update.
  void answer(Thread& thread, const Event& access) const;

 private:
  Graph& graph_;
  const ThreadTable& threads_;
  SeqCstCheck seq_cst_;
};

// Inline, since it runs at every step.
inline void StepRules::answer(Thread& thread, const Event& access) const {
  thread.status = Thread::Status::ready;
  if (access.is_write()) {
    thread.reply.wrote = true;
    return;
  }
  const Effect effect = effect_of(thread.pending, access.value, access.step.variant);
  thread.reply = {access.value, false, access.step.variant, thread.pending.may_be_spurious && access.step.variant != 0};
  if (thread.reply.is_spurious) --thread.spurious_left;
  // A thread that reads another's write must not then see an earlier time on its clock than the writer did.
  if (access.step.link != kNone) thread.clock_ns = std::max(thread.clock_ns, graph_[access.step.link].clock_ns);
  if (effect.kind == Effect::Kind::blocks) thread.status = Thread::Status::blocked;
  if (effect.kind == Effect::Kind::writes) {
    thread.status = Thread::Status::mid_update;
    thread.next_kind = EventKind::update_write;
    thread.update_value = effect.written;
  }
}

}  // namespace ringside::explorer
