// Puts a traced execution's failure into words.
#pragma once

#include <string>
#include <string_view>

#include "explore/run/execution.hpp"

namespace ringside::explorer {

/// Such as "data race".
std::string_view title_of(Verdict verdict);

/// Such as " at queue.hpp:12", or empty when the stack has no line of the user's.
std::string describe_site(const CallSite& site);
/// The message, and the events that conflict, with their source lines.
std::string describe_conflict(const Execution& execution);
/// A plain access is not a step of the schedule, so this line tells the HTML page where to draw the earlier access of a
/// conflict.
std::string describe_steps_before_accesses(const Failure& failure);
std::string name_of_outside_variable(Address address);
/// A warning that the variable carries over between executions, or nothing.
std::string describe_carry_over(std::optional<Address> variable);
/// The last steps and the stale reads before them, with the rounds of a loop folded.
std::string describe_history(const Execution& execution);
/// What one event does, and where.
std::string describe_event(const Execution& execution, EventId event);

}  // namespace ringside::explorer
