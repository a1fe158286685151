// Which tests fail for one cause.
#pragma once

#include <span>

#include "hunt/suites/test_result.hpp"

namespace ringside::hunt {

/// Two failures have one cause if their messages agree, or if both need threads to be stopped at the same lines.
void number_causes(std::span<TestResult> results);
/// What the search made happen, in one sentence. Empty if the failure needs nothing of the kind.
std::string cause_of(const SavedRun& saved);

}  // namespace ringside::hunt
