#include "explore/search/revisits.hpp"

namespace ringside::explorer {
namespace {

/// `basis` is the events that lead to the new write, by program order and reads-from.
bool was_added_maximally(const Graph& graph, const Event& event, const View& basis) {
  if (event.location == kNone) return true;
  const auto was_there = [&](const Event& other) { return other.step.stamp <= event.step.stamp || other.is_in(basis); };
  int rank = event.rank;
  if (event.kind == EventKind::read) {
    if (event.step.variant != 0 || (event.step.link != kNone && !was_there(graph[event.step.link]))) return false;
    rank = graph.rank_of(event.step.link);
  } else {
    for (EventId reader = event.readers; reader != kNone; reader = graph[reader].readers) {
      if (was_there(graph[reader])) return false;
    }
  }
  while (++rank <= graph.newest_rank(event.location)) {
    if (was_there(graph[graph.write_at(event.location, rank)])) return false;
  }
  return true;
}

void add_revisits_of(const Graph& graph, const NewWrite& write, const Event& read, const View& basis,
                     std::vector<Plan>& plans) {
  std::vector<EventId> kept;
  kept.reserve(graph.size());
  for (EventId id = 0; id < graph.size(); ++id) {
    if (graph[id].step.stamp < read.step.stamp || graph[id].is_in(basis)) kept.push_back(id);
  }
  std::vector<EventId> new_ids;
  const Plan common = plan_of(graph, kept, new_ids);
  const auto new_id_at = [&](int rank) { return rank == 0 ? kNone : new_ids[graph.write_at(write.location, rank)]; };

  // In coherence order the write must follow what its own thread has seen, and what the reading thread has seen too.
  const int oldest = std::max(graph.oldest_visible(write.location, graph.view_after(graph.last_of(write.step.thread))),
                              graph.oldest_visible(write.location, graph.view_after(read.previous)));
  const Effect effect = effect_of(read.operation, write.value, 0);
  const Event* follower = nullptr;
  for (int rank = graph.newest_rank(write.location); rank >= oldest; --rank) {
    if (rank != 0 && new_id_at(rank) == kNone) continue;
    const bool fits =
        (!write.is_update || rank == graph.rank_of(write.step.link)) &&
        (follower == nullptr || (follower->kind != EventKind::update_write && effect.kind != Effect::Kind::blocks));
    for (std::uint8_t variant = 0; fits && variant < effect.variants; ++variant) {
      Plan& plan = plans.emplace_back();
      plan.reserve(common.size() + 2);
      plan.assign(common.begin(), common.end());
      plan.push_back({.thread = write.step.thread,
                      .unchecked = true,
                      .link = new_id_at(rank),
                      .stamp = write.step.stamp,
                      .site = write.step.site});
      plan.push_back({.thread = read.thread(),
                      .variant = variant,
                      .unchecked = true,
                      .link = static_cast<EventId>(common.size()),
                      .stamp = read.step.stamp,
                      .site = read.step.site});
    }
    if (rank != 0) follower = &graph[graph.write_at(write.location, rank)];
  }
}

}  // namespace

Plan plan_of(const Graph& graph, std::span<const EventId> kept, std::vector<EventId>& new_ids) {
  new_ids.assign(graph.size(), kNone);
  Plan plan;
  plan.reserve(kept.size());
  for (const EventId id : kept) {
    const Event& event = graph[id];
    Step& step = plan.emplace_back(event.step);
    if (event.kind == EventKind::read && step.link != kNone) step.link = new_ids[step.link];
    if (event.is_write()) {
      step.link = kNone;
      for (int rank = event.rank - 1; rank != 0 && step.link == kNone; --rank)
        step.link = new_ids[graph.write_at(event.location, rank)];
    }
    new_ids[id] = static_cast<EventId>(plan.size() - 1);
  }
  return plan;
}

void add_revisits(const Graph& graph, const NewWrite& write, std::uint32_t latest, std::vector<Plan>& plans) {
  const EventId previous = graph.last_of(write.step.thread);
  if (previous == kNone) return;
  const View& basis = graph[previous].porf;
  const std::vector<EventId>& reads = graph.location(write.location).reads;
  std::uint32_t earliest = write.step.stamp;
  std::uint32_t last = 0;
  for (const EventId read : reads) {
    if (graph[read].is_in(basis) || graph[read].step.stamp > latest) continue;
    earliest = std::min(earliest, graph[read].step.stamp);
    last = std::max(last, graph[read].step.stamp);
  }

  // A revisit deletes the events after its read, and may delete only maximal ones. So no read can be revisited at or
  // before the latest event that is not maximal.
  for (EventId id = graph.size(); id-- != 0 && earliest <= last;) {
    const Event& event = graph[id];
    if (event.step.stamp >= earliest && !event.is_in(basis) && !was_added_maximally(graph, event, basis))
      earliest = event.step.stamp + 1;
  }
  if (earliest > last) return;
  for (const EventId read : reads) {
    if (graph[read].step.stamp >= earliest && graph[read].step.stamp <= latest && !graph[read].is_in(basis))
      add_revisits_of(graph, write, graph[read], basis, plans);
  }
}

}  // namespace ringside::explorer
