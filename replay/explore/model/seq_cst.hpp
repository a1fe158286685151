// RC11's condition on seq_cst events: the relation psc has no cycle.
//
//     scb = po | po(other location);hb;po(other location) | hb(same location) | co | fr
//     psc = ([SC] | [SC fence];hb?) ; scb ; ([SC] | hb?;[SC fence])  |  [SC fence] ; (hb | hb;eco;hb) ; [SC fence]
//
// A new event closes a cycle only through an edge that leaves it, and it has one only when it reads or is placed before
// the newest write. The cycle then passes through the event itself or a fence before it, so those are the only starts.
#pragma once

#include <array>
#include <vector>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

class SeqCstCheck {
 public:
  /// Whether the graph is still consistent with its last event, given that it was without.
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

  Frontier sources_;  ///< Reached events, and all that reached fences happen before.
  Frontier fences_;   ///< Reached fences.
  Frontier exits_;    ///< Events after a source in its thread, at another location.
  Frontier targets_;  ///< Events that an edge ends in; a fence that they happen before is reached.
  std::array<LocationId, kMaxThreads> first_source_location_{};
  std::vector<Touched> touched_;
  EventId window_ = 0;
  bool grew_ = false;
};

}  // namespace ringside::explorer
