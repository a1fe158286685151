#include "explore/run/step_rules.hpp"

#include <algorithm>

namespace ringside::explorer {

bool StepRules::is_coherent(const Thread& thread, const Step& step) const {
  if (thread.next_kind == EventKind::spawn) return step.link > 0 && threads_.find(step.link) == nullptr;
  if (!is_access(thread.next_kind)) return true;
  if (step.link != kNone && (step.link < 0 || step.link >= graph_.size() || !graph_[step.link].is_write() ||
                             graph_[step.link].location != thread.location)) {
    return false;
  }
  const int rank = graph_.rank_of(step.link);
  if (thread.next_kind != EventKind::read && graph_.is_taken(thread.location, rank)) return false;
  if (thread.next_kind == EventKind::update_write) return step.link == graph_[graph_.last_of(thread.number)].step.link;
  if (step.variant >= effect_of(thread.pending, graph_.value_at(thread.location, rank), 0).variants) return false;
  return rank >= oldest_visible_to(thread);
}

bool StepRules::keeps_seq_cst(const Thread& thread, const Step& step) {
  const Operation& operation = thread.pending;
  if (!is_access(thread.next_kind)) return true;
  if (operation.order != Order::seq_cst && operation.failure_order != Order::seq_cst && !graph_.has_seq_cst_fence())
    return true;
  graph_.push(thread.next_kind, operation, step, thread.location);
  const bool allowed = seq_cst_.allows_last(graph_);
  graph_.pop();
  return allowed;
}

void StepRules::answer(Thread& thread, const Event& access) const {
  thread.status = Thread::Status::ready;
  if (access.is_write()) {
    thread.reply.wrote = true;
    return;
  }
  const Effect effect = effect_of(thread.pending, access.value, access.step.variant);
  thread.reply = {access.value, false, access.step.variant};
  if (thread.pending.may_be_spurious && access.step.variant != 0) --thread.spurious_left;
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
