#pragma once

#include <functional>

#include "linearize/scenario.hpp"

namespace ringside::linearize {

/// Gives `visit` each way to make the scenario's calls on one thread, with and without those that may fail. It stops,
/// and returns false, when `visit` does.
bool for_each_order(const Scenario& scenario, const std::function<bool(const Scenario&)>& visit);

}  // namespace ringside::linearize
