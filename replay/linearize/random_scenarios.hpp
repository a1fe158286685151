#pragma once

#include <cstdint>

#include "linearize/scenario.hpp"

namespace ringside::linearize {

/// The scenario of this number, from RapidCheck. Their size grows with the number, and then starts again.
Scenario random_scenario(const Laws& laws, std::uint64_t seed, std::uint64_t number);

}  // namespace ringside::linearize
