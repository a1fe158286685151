// The tests of a GoogleTest, Catch2 or doctest program, as the program itself lists them.
#pragma once

#include "hunt/suites/test.hpp"

namespace ringside::hunt {

/// The tests that the command's own filters select.
/// Throws std::runtime_error if the program uses none of the frameworks.
Suite tests_of_program(const CommandLine& command);

/// The standard output of a command that only lists something. Throws std::runtime_error if it does not exit.
std::string listing_by(CommandLine command, const CommandLine& more_words);

}  // namespace ringside::hunt
