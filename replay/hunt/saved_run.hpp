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
  std::set<std::string> functions;  ///< That the failure was in.
  std::string ctest_name;           ///< If the run was of that test's own command, and not of ctest.
  Story story;
  std::vector<std::string> turn_comments;  ///< For the first so many turns.
};

bool is_saved_run(const std::filesystem::path& path);
/// Throws log::InputError.
SavedRun read_saved_run(const std::filesystem::path& path);
SavedRun read_saved_run(std::istream& input);
void write_saved_run(const SavedRun& saved, std::ostream& output);

}  // namespace ringside::hunt
