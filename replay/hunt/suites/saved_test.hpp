#pragma once

#include <functional>

#include "hunt/subject.hpp"

namespace ringside::hunt {

/// Calls `work` with the subject that a schedule was recorded for, and returns its result. The subject is the command
/// itself, unless the command is ctest and the schedule names a test. Then it is that test, with its properties and
/// fixtures. Throws std::runtime_error if the command does not select the test: a file alone never chooses what is run.
bool with_saved_test(const std::string& ctest_name, const CommandLine& command,
                     const std::function<bool(const Subject&)>& work);

}  // namespace ringside::hunt
