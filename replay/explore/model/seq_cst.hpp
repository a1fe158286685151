// RC11's condition on seq_cst events: the relation psc has no cycle.
//
//     scb = po | po(other location);hb;po(other location) | hb(same location) | co | fr
//     psc = ([SC] | [SC fence];hb?) ; scb ; ([SC] | hb?;[SC fence])  |  [SC fence] ; (hb | hb;eco;hb) ; [SC fence]
//
// The graph had no cycle before its last event was added, so a cycle needs an edge that leaves that event. There is one
// only if the event reads an old value, or is a write placed before the newest. The cycle then passes through the event
// itself or through a seq_cst fence that happens before it, so the check starts only from those.
#pragma once

#include <array>
#include <vector>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

class SeqCstCheck {
 public:
  /// Whether the graph is consistent, given that it was before its last event was added.
  bool allows_last(const Graph& graph);

 private:
  static constexpr int kNever = 1 << 30;

  /// For each thread, the index from which on its events are in some set.
  struct Frontier {
    std::array<int, kMaxThreads> from;
    std::uint32_t threads = 0;

    bool add(const Event& event);
    [[nodiscard]] bool meets(const View& view) const;
    [[nodiscard]] bool precedes_in_thread(const Event& event) const;
  };

  /// What the sources of edges have done at one location.
  struct Touched {
    Frontier sources;
    int least_rank = kNever;
    int least_fenced_key = kNever;
  };

  bool returns_to(const Graph& graph, EventId start);
  void add_source(const Graph& graph, const Event& event, bool fenced);
  [[nodiscard]] bool follows_a_source(const Graph& graph, const Event& event) const;

  Frontier sources_;  ///< Events reached so far, and every event that happens after a reached fence.
  Frontier fences_;   ///< Reached fences.
  Frontier exits_;    ///< Events after a source in its thread, at another location.
  Frontier targets_;  ///< Events that an edge ends in. A fence that happens after one of them is reached.
  std::array<LocationId, kMaxThreads> first_source_location_{};
  std::vector<Touched> touched_;
  EventId window_ = 0;  ///< The earliest event that a pass has to look at.
  bool grew_ = false;
};

}  // namespace ringside::explorer
