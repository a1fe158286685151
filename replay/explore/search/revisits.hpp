// Backward revisits, after TruSt (Kokologiannakis et al., POPL 2022).
//
// A read can only choose among the writes that exist when it is added. So each new write also *revisits* earlier reads
// that do not lead up to it: the read takes its value, and what was added after the read is deleted, except what the
// write rests on. Many graphs would give the same result that way. Only one of them may, the one in which the read and
// everything deleted were added *maximally*, with the newest value or at the end of the coherence order. That is what
// makes each execution come up exactly once, with no record of those already seen.
#pragma once

#include <vector>

#include "explore/model/graph.hpp"

namespace ringside::explorer {

/// A write that is about to be added.
struct NewWrite {
  Step step;  ///< For a read-modify-write, its link is the source.
  LocationId location = kNone;
  Value value = 0;
  bool is_update = false;
};

/// Appends a plan for each revisit of a read with a stamp up to `latest`, each place of the write in coherence order,
/// and each variant of the read.
void add_revisits(const Graph& graph, const NewWrite& write, std::uint32_t latest, std::vector<Plan>& plans);

/// The events that are kept, in the given order, with their links renumbered. `new_ids` gets each one's new place.
Plan plan_of(const Graph& graph, std::span<const EventId> kept, std::vector<EventId>& new_ids);

}  // namespace ringside::explorer
