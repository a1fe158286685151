// The results of a suite in JUnit's XML, which CI services show.
#pragma once

#include <ostream>
#include <span>

#include "hunt/suites/test_result.hpp"

namespace ringside::hunt {

/// Call before the hunt. Creates the file's folder. Throws std::invalid_argument if the file exists and is not XML.
void require_room_for_junit(const std::string& path);
void write_junit(const HuntOptions& options, std::span<const TestResult> results, std::ostream& output);

}  // namespace ringside::hunt
