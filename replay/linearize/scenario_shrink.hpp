#pragma once

#include <functional>

#include "linearize/scenario.hpp"

namespace ringside::linearize {

/// Tries simpler scenarios: with fewer threads, fewer calls, fewer of those concurrent, and smaller arguments. It goes
/// on from each one that still fails, until none does.
void shrink_scenario(Scenario scenario, const ScenarioSizes& sizes,
                     const std::function<bool(const Scenario&)>& still_fails);

}  // namespace ringside::linearize
