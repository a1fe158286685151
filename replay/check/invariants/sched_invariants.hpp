#pragma once

#include <span>
#include <vector>

#include <ringside/fiber_tracker.hpp>
#include <ringside/schedule.hpp>
#include <ringside/scope_tracker.hpp>

#include "check/failure.hpp"
#include "log/log.hpp"

namespace ringside::check {

/// Every run is bounded by two switches of the log; runs are disjoint on their thread and on their CPU; every wait
/// joins two consecutive runs; and the totals are their sums.
void check_schedule_invariants(const log::Log& log, std::span<const ThreadSchedule> threads,
                               std::vector<Failure>& failures);

/// No part of a scope's or fiber's time exceeds the whole, and a fiber's intervals are ordered.
void check_scope_invariants(const log::Log& log, std::span<const ScopeTotals> scopes, std::span<const Fiber> fibers,
                            std::vector<Failure>& failures);

}  // namespace ringside::check
