// The tests of a CTest project. ctest only lists them; each is hunted by its own command, with its CTest properties.
#pragma once

#include "hunt/suites/test.hpp"

namespace ringside::hunt {

bool is_ctest(const CommandLine& command);
/// The tests that the command selects, with the fixtures that they need. Throws std::runtime_error.
Suite tests_of_ctest(const CommandLine& command);

}  // namespace ringside::hunt
