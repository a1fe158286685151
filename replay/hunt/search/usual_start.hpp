// Cutting the start off a long schedule.
//
// When one of a program's last tests fails, the preemptions in all earlier tests do not matter. But they cannot just be
// erased, since that changes how many steps each thread has taken by then. So the failing run is aligned with a run
// that has no preemptions. They are aligned at a *landmark*: a thread's Nth step of a kind that is never retried, such
// as starting a thread. The new schedule takes the usual order up to the landmark, and then follows the failing run's
// turns, with their steps renumbered.
#pragma once

#include <vector>

#include "hunt/run_result.hpp"

namespace ringside::hunt {

struct LandmarkPair {
  Landmark failing;
  Landmark usual;
};

/// The landmarks at which to try a cut, latest first and ever further apart. Only landmarks between the failing run's
/// `first_turn` and `end_turn` count.
std::vector<LandmarkPair> places_to_cut(const RunResult& failing, const RunResult& usual, std::size_t first_turn,
                                        std::size_t end_turn);

Schedule with_usual_start(const RunResult& failing, const RunResult& usual, const LandmarkPair& cut,
                          std::size_t end_turn);

}  // namespace ringside::hunt
