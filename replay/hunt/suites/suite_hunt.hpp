// `hunt --each`.
//
// The tests are hunted in rounds. The first round gives each test a few runs, so that every test has a verdict early.
// Each later round gives eight times as many runs to the tests that still show new orders.
#pragma once

#include "hunt/options.hpp"

namespace ringside::hunt {

enum class SuiteVerdict : std::uint8_t { passed, has_failures, has_refusals };

/// Throws std::runtime_error when the tests cannot be listed.
SuiteVerdict hunt_each_test(const HuntOptions& options);

}  // namespace ringside::hunt
