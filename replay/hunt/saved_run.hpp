// The file that a hunt saves, which docs/hunting.md describes. It never says what to run.
#pragma once

#include <filesystem>
#include <istream>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "hunt/run_result.hpp"
#include "log/schedule_file.hpp"

namespace ringside::hunt {

struct SavedRun {
  Schedule schedule;
  Verdict verdict = Verdict::passed;
  ProgramNumber failed_program{};
  std::uintptr_t race_address = 0;
  std::string message;
  std::set<std::string> functions;         ///< That the failure was in.
  std::string explanation;                 ///< The comment below the header.
  std::vector<std::string> turn_comments;  ///< For the first so many turns.
};

bool is_saved_run(const std::filesystem::path& path);
/// Throws log::InputError.
SavedRun read_saved_run(const std::filesystem::path& path);
SavedRun read_saved_run(std::istream& input);
void write_saved_run(const SavedRun& saved, std::ostream& output);

/// As the HTML report draws a schedule, with a box for each turn.
log::ScheduleFile as_drawn(const SavedRun& saved);

}  // namespace ringside::hunt
