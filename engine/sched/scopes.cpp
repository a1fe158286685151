#include <ringside/scope_tracker.hpp>

namespace ringside {

void ScopeTracker::begin(Time time, ThreadId thread, ScopeId scope) {
  const auto [place, is_new] = places_.try_emplace(scope, scopes_.size());
  if (is_new) scopes_.emplace_back().id = scope;
  ++scopes_[place->second].open;
  stacks_[thread].push_back({place->second, time, Duration{}});
}

std::optional<EndedScope> ScopeTracker::end(Time time, ThreadId thread, const Schedule& schedule) {
  std::vector<OpenScope>& stack = stacks_[thread];
  if (stack.empty()) return std::nullopt;
  const OpenScope ended = stack.back();
  stack.pop_back();
  const Duration length = elapsed(ended.from, time);
  if (!stack.empty()) stack.back().children += length;

  ScopeTotals& totals = scopes_[ended.place];
  --totals.open;
  ++totals.count;
  totals.total += length;
  totals.self += length - ended.children;
  if (const ThreadSchedule* const host = schedule.find(thread)) host->add_off_cpu(ended.from, time, totals.off_cpu);
  return EndedScope{totals.id, length};
}

}  // namespace ringside
