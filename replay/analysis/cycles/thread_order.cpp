#include "analysis/cycles/thread_order.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>
#include <unordered_set>

namespace ringside::analysis {

ThreadOrder::ThreadOrder(std::uint32_t threads) : threads_(threads) {
  for (std::uint32_t thread = 0; thread < threads; ++thread) begin_era(ThreadId{thread});
}

ThreadOrder::Era ThreadOrder::begin_era(ThreadId thread) {
  owners_.push_back(thread);
  return threads_[raw(thread)].present = Era{static_cast<std::uint32_t>(owners_.size() - 1)};
}

void ThreadOrder::observe(const log::Event& event) {
  const bool creates = event.kind() == log::EventKind::create;
  const ThreadId earlier = creates ? event.thread : event.other_thread();
  const ThreadId later = creates ? event.other_thread() : event.thread;
  const Link link{era_of(earlier), begin_era(later)};
  threads_[raw(earlier)].links.push_back(link);
  if (creates) threads_[raw(later)].creation = link;
  begin_era(earlier);
}

bool ThreadOrder::are_apart(Era one, Era other, std::int64_t& steps_left) const {
  const Era first = std::min(one, other);
  const Era last = std::max(one, other);
  if (thread_of(first).links.empty()) return false;
  // The goals are the later era and its chain of creators. Most paths end along that chain, so the search can stop
  // there without visiting every thread that those creators made.
  std::unordered_map<const Thread*, Era> goals;
  for (Era era = last; era >= first && goals.try_emplace(&thread_of(era), era).second; --steps_left) {
    const std::optional<Link>& creation = thread_of(era).creation;
    if (!creation || creation->to > era) break;
    era = creation->from;
  }
  std::priority_queue<Era, std::vector<Era>, std::greater<>> reached({}, {first});
  for (std::unordered_set<const Thread*> visited; !reached.empty(); --steps_left) {
    const Era era = reached.top();
    reached.pop();
    const Thread& thread = thread_of(era);
    if (!visited.insert(&thread).second) continue;
    if (const auto goal = goals.find(&thread); goal != goals.end() && era <= goal->second) return true;
    for (auto link = std::ranges::lower_bound(thread.links, era, {}, &Link::from);
         link != thread.links.end() && link->to <= last; ++link, --steps_left)
      reached.push(link->to);
  }
  return false;
}

}  // namespace ringside::analysis
