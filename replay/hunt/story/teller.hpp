// Picks the few events that explain a traced run.
#pragma once

#include <string>
#include <vector>

#include "hunt/run_result.hpp"
#include "hunt/story/story.hpp"

namespace ringside::hunt {

/// What to trace in a rerun of this schedule, for its story. `race_address` is 0 if there is none.
Tracing tracing_for(const Schedule& schedule, std::uintptr_t race_address);

Story story_of(const RunResult& traced);
/// Describes where each turn ended, from `first_turn` on. The text is empty for a turn that was not traced.
std::vector<std::string> endings_of_turns(const RunResult& traced, std::size_t first_turn);

}  // namespace ringside::hunt
