#pragma once

#include <functional>

#include "hunt/subject.hpp"

namespace ringside::hunt {

/// Calls `work` with what a schedule was a run of, and returns its result. That is the command itself, unless the
/// command is ctest and the schedule names a test. Then it is that test, with its properties and inside its fixtures.
/// Throws std::runtime_error if the command does not select the test: a file alone never chooses what is run.
bool with_saved_test(const std::string& ctest_name, const CommandLine& command,
                     const std::function<bool(const Subject&)>& work);

}  // namespace ringside::hunt
