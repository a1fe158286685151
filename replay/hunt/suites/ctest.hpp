// The tests of a CTest project. Each is hunted by its own command, under its properties, and ctest only lists them.
#pragma once

#include "hunt/suites/test.hpp"

namespace ringside::hunt {

bool is_ctest(const CommandLine& command);
/// Those that the command selects, with the fixtures that they need. Throws std::runtime_error.
Suite tests_of_ctest(const CommandLine& command);

}  // namespace ringside::hunt
