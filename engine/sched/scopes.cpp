#include <ringside/scope_tracker.hpp>

#include <algorithm>
#include <functional>
#include <tuple>

namespace ringside {

void ScopeTracker::begin(Time time, ThreadId thread, ScopeId scope, Duration lost) {
  const auto [place, is_new] = places_.try_emplace(scope, scopes_.size());
  if (is_new) scopes_.emplace_back().id = scope;
  ++scopes_[place->second].open;
  Stack& stack = stacks_[thread];
  stack.open.push_back({place->second, call_of(stack, scope), time, lost, stack.children.size()});
}

std::optional<EndedScope> ScopeTracker::end(Time time, ThreadId thread, const Schedule& schedule, Duration lost) {
  Stack& stack = stacks_[thread];
  if (stack.open.empty()) return std::nullopt;
  const OpenScope ended = stack.open.back();
  stack.open.pop_back();
  const Duration length = elapsed(ended.from, time);
  const Duration self = length - ended.in_children;

  ScopeTotals& totals = scopes_[ended.place];
  --totals.open;
  ++totals.count;
  totals.total += length;
  totals.self += self;
  totals.lock_wait += lost - ended.lost_before;
  const ThreadSchedule* const host = schedule.find(thread);
  if (host != nullptr) host->add_off_cpu(ended.from, time, totals.off_cpu);
  if (ended.call != ScopeCall::kNone) {
    ScopeCall& call = calls_[ended.call];
    if (++call.count == 1 || length > call.longest)
      std::tie(call.longest, call.longest_on, call.longest_from) = std::tuple(length, thread, ended.from);
    call.total += length;
    call.self += self;
  }
  const std::span<const ScopeInstance::Child> children = greatest_children(stack, ended);
  if (totals.longest.size() < kLongestKept || length > totals.longest.back().length) {
    ScopeInstance instance{
        thread, ended.from, length, self, lost - ended.lost_before, {children.begin(), children.end()}};
    if (host != nullptr) host->add_off_cpu(ended.from, time, instance.off_cpu);
    if (totals.longest.size() == kLongestKept) totals.longest.pop_back();
    totals.longest.insert(std::ranges::upper_bound(totals.longest, length, std::greater{}, &ScopeInstance::length),
                          std::move(instance));
  }
  stack.children.resize(ended.first_child);
  if (!stack.open.empty()) add_child(stack, totals.id, length);
  return EndedScope{totals.id, length};
}

std::uint32_t ScopeTracker::call_of(const Stack& stack, ScopeId scope) {
  const std::uint32_t parent = stack.open.empty() ? ScopeCall::kNone : stack.open.back().call;
  if (!stack.open.empty() && parent == ScopeCall::kNone) return ScopeCall::kNone;
  const std::uint64_t key = std::uint64_t{parent} << 32 | raw(scope);
  if (const auto known = call_numbers_.find(key); known != call_numbers_.end()) return known->second;
  if (calls_.size() == kMostCalls) return ScopeCall::kNone;
  calls_.push_back({scope, parent});
  return call_numbers_[key] = static_cast<std::uint32_t>(calls_.size() - 1);
}

void ScopeTracker::add_child(Stack& stack, ScopeId scope, Duration length) {
  OpenScope& parent = stack.open.back();
  parent.in_children += length;
  const std::span<ScopeInstance::Child> known = std::span(stack.children).subspan(parent.first_child);
  if (const auto child = std::ranges::find(known, scope, &ScopeInstance::Child::id); child != known.end()) {
    child->total += {length, 1};
  } else if (known.size() < kMostChildren) {
    stack.children.push_back({scope, {length, 1}});
  } else {
    stack.further_children[{stack.open.size() - 1, scope}] += {length, 1};
  }
}

std::span<const ScopeInstance::Child> ScopeTracker::greatest_children(Stack& stack, const OpenScope& ended) {
  for (auto child = stack.further_children.lower_bound({stack.open.size(), ScopeId{}});
       child != stack.further_children.end(); child = stack.further_children.erase(child))
    stack.children.push_back({child->first.second, child->second});
  const std::span<ScopeInstance::Child> children = std::span(stack.children).subspan(ended.first_child);
  if (children.size() <= kMostChildren) return children;
  std::ranges::stable_sort(children, std::greater{},
                           [](const ScopeInstance::Child& child) { return child.total.time; });
  return children.first(kMostChildren);
}

}  // namespace ringside
