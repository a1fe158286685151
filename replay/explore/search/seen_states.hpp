// Remembers graphs by a hash, since many orders of turns build the same one. It has a fixed size and may forget.
#pragma once

#include <cstdint>
#include <vector>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

class SeenStates {
 public:
  explicit SeenStates(const Graph& graph) : graph_(graph) {}

  /// Hashes the whole graph.
  void catch_up() {
    hash_ = 0;
    for (const Event& event : graph_.events()) hash_ += hash_of(event, source_of(event));
  }
  void add_last_event() {
    const Event& event = graph_.events().back();
    hash_ += hash_of(event, source_of(event));
    if (!event.is_write() || event.rank == graph_.newest_rank(event.location)) return;
    const Event& follower = graph_[graph_.write_at(event.location, event.rank + 1)];
    hash_ += hash_of(follower, graph_.size() - 1) - hash_of(follower, source_of(event));
  }

  /// False if the search has been here before, with the same thread running and as much of its budget left.
  bool visit(int running, std::int64_t left) {
    if (++visits_ > entries_.size() / 2 && entries_.size() < kMostEntries) grow();
    const std::uint64_t key = scrambled(hash_ + running);
    Entry& entry = entries_[key & (entries_.size() - 1)];
    if (entry.key == key && entry.left >= left) return false;
    entry = {key, left};
    return true;
  }

 private:
  static constexpr std::size_t kMostEntries = std::size_t{1} << 22;

  struct Entry {
    std::uint64_t key = 0;
    std::int64_t left = -1;
  };

  static std::uint64_t scrambled(std::uint64_t value) {
    value = (value ^ value >> 30) * 0xBF58'476D'1CE4'E5B9;
    value = (value ^ value >> 27) * 0x94D0'49BB'1331'11EB;
    return value ^ value >> 31;
  }
  static std::uint64_t name_of(const Event& event) {
    return std::uint64_t{event.thread() + 1U} << 16 | static_cast<std::uint16_t>(event.index);
  }

  /// What it reads, or directly follows in coherence order.
  [[nodiscard]] EventId source_of(const Event& event) const {
    if (event.is_write()) return graph_.write_at(event.location, event.rank - 1);
    return event.kind == EventKind::read ? event.step.link : kNone;
  }
  [[nodiscard]] std::uint64_t hash_of(const Event& event, EventId source) const {
    const std::uint64_t choices = std::uint64_t{event.step.variant} << 4 | static_cast<std::uint64_t>(event.step.loop);
    return scrambled(choices << 48 | name_of(event) << 24 | (source == kNone ? 0 : name_of(graph_[source])));
  }
  void grow() {
    std::vector<Entry> larger(entries_.size() * 4);
    for (const Entry& entry : entries_) {
      if (entry.left >= 0) larger[entry.key & (larger.size() - 1)] = entry;
    }
    entries_ = std::move(larger);
  }

  const Graph& graph_;
  std::uint64_t hash_ = 0;
  std::size_t visits_ = 0;
  std::vector<Entry> entries_ = std::vector<Entry>(std::size_t{1} << 12);
};

}  // namespace ringside::explorer
