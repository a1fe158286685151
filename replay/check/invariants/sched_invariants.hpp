#pragma once

#include <span>
#include <vector>

#include <ringside/fiber_tracker.hpp>
#include <ringside/schedule.hpp>
#include <ringside/scope_tracker.hpp>

#include "analysis/time_order.hpp"
#include "check/failure.hpp"
#include "log/log.hpp"

namespace ringside::check {

/// Every run is bounded by two switches of the log; runs are disjoint on their thread and on their CPU; and the
/// totals are the sums of the runs and waits.
void check_schedule_invariants(const log::Log& log, const analysis::TimeOrder& order,
                               std::span<const ThreadSchedule> threads, std::vector<Failure>& failures);

/// No part of a scope's or fiber's time exceeds the whole.
void check_scope_invariants(const log::Log& log, std::span<const ScopeTotals> scopes, std::span<const Fiber> fibers,
                            std::vector<Failure>& failures);

}  // namespace ringside::check
