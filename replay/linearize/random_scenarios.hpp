// Larger scenarios, from RapidCheck. Each is made from the check's seed and its own number.
#pragma once

#include <cstdint>
#include <span>

#include "linearize/scenario.hpp"

namespace ringside::linearize {

/// Their size grows with the number, and then starts again.
Scenario random_scenario(const Laws& laws, std::uint64_t seed, std::uint64_t number);
/// Many calls on one thread, with many values: it fills the structure, and then comes back to what it put in.
Scenario filling_scenario(const Laws& laws, std::uint64_t seed, std::uint64_t number);
/// Makes these calls, with the last one or two of them beside other threads' calls.
Scenario scenario_around(const Laws& laws, std::span<const Call> calls, std::uint64_t seed, std::uint64_t number);

}  // namespace ringside::linearize
