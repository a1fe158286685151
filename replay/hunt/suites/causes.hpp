// Which tests fail for one cause.
#pragma once

#include <span>

#include "hunt/suites/test_result.hpp"

namespace ringside::hunt {

/// Two failures have one cause if their messages agree, or if both need threads to be stopped at the same lines.
void number_causes(std::span<TestResult> results);
/// One sentence on what the search forced, such as a preemption. Empty if the failure needs nothing forced.
std::string cause_of(const SavedRun& saved);

}  // namespace ringside::hunt
