// RapidCheck generators of whole scripts. models::text_of() turns one into a log.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <rapidcheck.h>

#include "generators/worlds.hpp"
#include "models/script.hpp"

namespace ringside::generators {

rc::Gen<LockWorld> lock_worlds();
/// Small capacities, unusable ones, and starts near the last position.
rc::Gen<RingWorld> ring_worlds();
rc::Gen<SchedWorld> sched_worlds();

/// How far a clock moves between two steps. It often freezes and sometimes jumps.
rc::Gen<std::int64_t> clock_advances();
/// Successive readings of a clock that also steps back.
rc::Gen<std::vector<std::int64_t>> faulty_clock_readings();

/// What real locks, rings and kernels could produce.
rc::Gen<models::Script> lock_histories();
/// Threads take up to three of six locks, one inside another and in any order, and the last few never let go.
rc::Gen<models::Script> nested_lock_histories();
rc::Gen<models::Script> ring_histories();
rc::Gen<models::Script> switch_streams();
/// The same with steps lost, repeated, reordered, stamped early or given to another thread, and losses marked.
rc::Gen<models::Script> damaged(rc::Gen<models::Script> scripts);

/// Weighted to the edges: powers of two, the limits, exact quotients and the points of saturation.
rc::Gen<models::TickCase> tick_cases();
rc::Gen<double> pause_costs();
/// Any of the above, sound or damaged.
rc::Gen<models::Script> any_scripts();
/// With spaces, quotes, backslashes, comment signs, control characters and several alphabets.
rc::Gen<std::string> awkward_names();

}  // namespace ringside::generators
