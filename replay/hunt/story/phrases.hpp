// The words for what a run or one of its threads did.
#pragma once

#include <string>

#include "hunt/story/naming.hpp"

namespace ringside::hunt {

std::string signal_name(int signal);
std::string system_call_name(int number);
/// Such as "was killed by SIGABRT". It follows "the program".
std::string headline_of(const Outcome& outcome);
/// Such as "lock `mutex`". It follows "about to".
std::string operation_of(const Note& note, Naming& names);
/// Such as "waits to lock `mutex`". It names no thread, so it is the same in any schedule.
std::string wait_of(const Note& blocked, Naming& names);
/// Such as "has a spurious wake-up from its wait".
std::string fault_of(const Note& note);

/// For a run that diverged from its schedule: a clause that names the thread and the place. Otherwise empty.
std::string where_it_diverges(const RunResult& traced);
/// For a run that was given up: which thread, where, and why.
std::string why_uncontrolled(const RunResult& result);

}  // namespace ringside::hunt
