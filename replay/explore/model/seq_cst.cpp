#include "explore/model/seq_cst.hpp"

#include <bit>
#include <utility>

namespace ringside::explorer {
namespace {

bool is_seq_cst_fence(const Event& event) { return event.kind == EventKind::fence && event.order == Order::seq_cst; }
int rank_seen_by(const Graph& graph, const Event& event) {
  return event.is_write() ? event.rank : graph.rank_of(event.step.link);
}
/// One access is before another in eco exactly when its key is less.
int eco_key(const Graph& graph, const Event& event) {
  return 2 * rank_seen_by(graph, event) + (event.is_write() ? 0 : 1);
}

}  // namespace

bool SeqCstCheck::Frontier::add(const Event& event) {
  const std::uint32_t bit = 1U << event.thread();
  if ((threads & bit) != 0 && from[event.thread()] <= event.index) return false;
  threads |= bit;
  from[event.thread()] = event.index;
  return true;
}

bool SeqCstCheck::Frontier::meets(const View& view) const {
  for (std::uint32_t rest = threads; rest != 0; rest &= rest - 1) {
    const ThreadNumber thread = static_cast<ThreadNumber>(std::countr_zero(rest));
    if (view.has(thread, from[thread])) return true;
  }
  return false;
}

bool SeqCstCheck::Frontier::precedes_in_thread(const Event& event) const {
  return (threads >> event.thread() & 1) != 0 && from[event.thread()] < event.index;
}

bool SeqCstCheck::allows_last(const Graph& graph) {
  const EventId last = graph.size() - 1;
  const Event& event = graph[last];
  if (event.location == kNone || rank_seen_by(graph, event) == graph.newest_rank(event.location)) return true;
  if (event.order == Order::seq_cst && returns_to(graph, last)) return false;
  if (!graph.has_seq_cst_fence()) return true;
  // Only each thread's latest fence is tried: a cycle through an earlier one implies a cycle through the latest.
  std::uint32_t tried = 0;
  for (EventId id = last; id-- != 0;) {
    const Event& fence = graph[id];
    if (!is_seq_cst_fence(fence) || !fence.is_in(event.happens_before) || (tried >> fence.thread() & 1) != 0) continue;
    tried |= 1U << fence.thread();
    if (returns_to(graph, id)) return false;
  }
  return true;
}

void SeqCstCheck::add_source(const Graph& graph, const Event& event, bool fenced) {
  if (sources_.add(event)) {
    first_source_location_[event.thread()] = event.location;
    grew_ = true;
  }
  if (is_seq_cst_fence(event)) grew_ |= fences_.add(event);
  if (event.location == kNone) return;
  if (event.location >= std::ssize(touched_)) touched_.resize(event.location + 1);
  Touched& touched = touched_[event.location];
  grew_ |= touched.sources.add(event);
  const int rank = rank_seen_by(graph, event);
  // A write that is later in coherence order may have been added earlier, so the passes must start from there.
  for (int later = rank + 1; later <= std::min(touched.least_rank, graph.newest_rank(event.location)); ++later) {
    window_ = std::min(window_, graph.write_at(event.location, later));
    grew_ = true;
  }
  touched.least_rank = std::min(touched.least_rank, rank);
  if (fenced && eco_key(graph, event) < touched.least_fenced_key) {
    touched.least_fenced_key = eco_key(graph, event);
    grew_ = true;
  }
}

// Whether scb leads from a source to the event.
bool SeqCstCheck::follows_a_source(const Graph& graph, const Event& event) const {
  if (sources_.precedes_in_thread(event)) return true;
  if (event.location != kNone && event.location < std::ssize(touched_)) {
    const Touched& touched = touched_[event.location];
    if (event.is_write() && event.rank > touched.least_rank) return true;
    View before = event.happens_before;
    --before.counts[event.thread()];
    if (touched.sources.meets(before)) return true;
  }
  if (!exits_.meets(event.happens_before)) return false;
  EventId entry = event.previous;
  while (entry != kNone && event.location != kNone && graph[entry].location == event.location)
    entry = graph[entry].previous;
  return exits_.meets(graph.view_after(entry));
}

// Grows the set of what psc reaches from `start`, a pass over the events at a time, until it takes in `start` or stops.
bool SeqCstCheck::returns_to(const Graph& graph, EventId start) {
  sources_.threads = fences_.threads = exits_.threads = targets_.threads = 0;
  touched_.clear();
  window_ = start;
  add_source(graph, graph[start], false);
  while (std::exchange(grew_, false)) {
    for (EventId id = window_; id < graph.size(); ++id) {
      const Event& event = graph[id];
      if (sources_.precedes_in_thread(event) &&
          (event.location == kNone || event.location != first_source_location_[event.thread()])) {
        grew_ |= exits_.add(event);
      }
      const bool follows = follows_a_source(graph, event);
      const bool is_touched = event.location != kNone && event.location < std::ssize(touched_);
      if (follows || (is_touched && eco_key(graph, event) > touched_[event.location].least_fenced_key))
        grew_ |= targets_.add(event);

      const bool fenced = id != start && fences_.meets(event.happens_before);
      const bool reached = is_seq_cst_fence(event) ? fenced || targets_.meets(event.happens_before)
                                                   : follows && event.order == Order::seq_cst;
      if (reached && id == start) return true;
      if (reached || fenced) add_source(graph, event, fenced);
    }
  }
  return false;
}

}  // namespace ringside::explorer
