// Audits finished lock timelines against the log, through their public queries and in linear time.
//
// It keeps its own ledger of who holds and wants what. At each event it compares the owner, and the sender's segments.
// Threads that an event moves without being named are covered by a census: summed over all events, the number of
// threads that must be holding, or blocking, has to equal the total length of the segments in that state.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "check/replay.hpp"
#include "check/time_order.hpp"

namespace ringside::check {

/// Adds at most one failure for each lock.
void check_lock_invariants(const log::Log& log, const TimeOrder& order, std::span<const LockTimeline> locks,
                           std::vector<Failure>& failures);

/// Says how the segments fail to be ordered, disjoint, inside the timeline and closed but for the last, if they do.
std::optional<std::string> segment_disorder(std::span<const Segment> segments, std::uint32_t event_count);

}  // namespace ringside::check
