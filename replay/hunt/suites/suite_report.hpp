// The results of a suite: on one screen, as JSON, and as a page.
#pragma once

#include <filesystem>
#include <ostream>
#include <span>

#include "hunt/suites/test_result.hpp"

namespace ringside::hunt {

/// Reports a failure as soon as it is found, so that nobody need wait for the rest of the suite.
void write_finding(const TestResult& result, std::ostream& stream);
void write_summary(const HuntOptions& options, std::span<const TestResult> results, std::ostream& stream);
void write_suite_json(const HuntOptions& options, std::span<const TestResult> results, std::ostream& output);
/// Writes the page into the folder of the schedules, if that exists. Returns its path if the page has a failure.
std::optional<std::filesystem::path> write_index_page(const HuntOptions& options, std::span<const TestResult> results,
                                                      const std::filesystem::path& folder);
void write_failure_page(const SavedRun& saved, std::string_view title, std::ostream& output);

}  // namespace ringside::hunt
