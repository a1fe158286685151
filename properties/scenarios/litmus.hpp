// Litmus programs, run as real std::atomic operations on real std::threads.
#pragma once

#include <set>

#include <ringside/explore.hpp>

#include "models/litmus_program.hpp"

namespace ringside::scenarios {

using models::LitmusOperation;
using models::LitmusOutcome;
using models::LitmusProgram;

ExploreResult explore_litmus(const LitmusProgram& program, std::set<LitmusOutcome>& outcomes,
                             const ExploreOptions& options = {});

}  // namespace ringside::scenarios
