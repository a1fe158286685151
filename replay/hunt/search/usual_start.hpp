// Cutting the start off a long schedule.
//
// When one of a program's last tests fails, the preemptions in all earlier ones do not matter. But they cannot just be
// erased, since that changes how many steps each thread has taken by then. So the run is lined up with one that has no
// preemptions at a *landmark*: a thread's Nth step of a kind that is never retried, such as starting a thread. Up to
// there the usual order is taken, and from there the schedule is followed with its steps renumbered.
#pragma once

#include <vector>

#include "hunt/run_result.hpp"

namespace ringside::hunt {

struct LandmarkPair {
  Landmark failing;
  Landmark usual;
};

/// Where to try to cut, latest first and ever further apart. Only the failing run's turns in this range count.
std::vector<LandmarkPair> places_to_cut(const RunResult& failing, const RunResult& usual, std::size_t first_turn,
                                        std::size_t end_turn);

Schedule with_usual_start(const RunResult& failing, const RunResult& usual, const LandmarkPair& cut,
                          std::size_t end_turn);

}  // namespace ringside::hunt
