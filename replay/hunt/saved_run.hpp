// The file that a hunt saves, which docs/hunting.md describes. It never says what to run.
#pragma once

#include <filesystem>
#include <istream>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "hunt/run_result.hpp"
#include "hunt/story/story.hpp"

namespace ringside::hunt {

struct SavedRun {
  Schedule schedule;
  Verdict verdict = Verdict::passed;
  ProgramNumber failed_program{};
  std::uintptr_t race_address = 0;
  std::string message;
  std::set<std::string> functions;  ///< The functions that the failure was in.
  std::string ctest_name;           ///< The CTest test, if its own command was hunted and not ctest.
  Story story;
  std::vector<std::string> turn_comments;  ///< One for each of the first turns; later turns may have none.
};

bool is_saved_run(const std::filesystem::path& path);
/// Throws log::InputError.
SavedRun read_saved_run(const std::filesystem::path& path);
SavedRun read_saved_run(std::istream& input);
void write_saved_run(const SavedRun& saved, std::ostream& output);

}  // namespace ringside::hunt
