#include "explore/run/step_rules.hpp"

namespace ringside::explorer {

bool StepRules::is_coherent(const Thread& thread, const Step& step) const {
  if (thread.next_kind == EventKind::spawn)
    return step.link > 0 && (threads_.find(step.link) == nullptr || (thread.spare_numbers >> step.link & 1) != 0);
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

}  // namespace ringside::explorer
