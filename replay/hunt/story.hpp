// A traced run, told in a few lines.
#pragma once

#include <string>
#include <vector>

#include "hunt/naming.hpp"
#include "hunt/run_result.hpp"

namespace ringside::hunt {

/// What to trace in a rerun of this schedule, for its story. `race_address` is 0 if there is none.
Tracing tracing_for(const Schedule& schedule, std::uintptr_t race_address);

/// Such as "was killed by SIGABRT". It follows "the program".
std::string headline_of(const Outcome& outcome);

struct Story {
  std::string text;                        ///< Lines, each indented.
  std::vector<std::string> turn_comments;  ///< Where each turn ended; empty for one that was not traced.
};

Story story_of(const RunResult& traced);
/// Such as "waits to lock `mutex` at pool.cpp:12". It names no thread, so it is the same in any schedule.
std::string what_it_waits_for(const Note& stuck, Naming& names);
/// For a run that did not fit its schedule: a clause that says at which thread and place. Otherwise empty.
std::string where_it_parts(const RunResult& traced);
/// For a run that was given up: which thread, where, and why.
std::string why_uncontrolled(const RunResult& result);

}  // namespace ringside::hunt
