// The checks of doctest and Catch2. One that fails in a body fails the execution. The framework hears of it only in
// the run that the user is shown, since a failing execution is run many times.
//
// Their types are mirrored here, so that a check need not have either framework.
#pragma once

#include <string_view>

#include "explore/run/threads/thread.hpp"

namespace ringside::explorer {

/// Takes the first five arguments of a call of `function`, and returns if its check has passed.
using CheckJudge = void (*)(Thread& thread, const Address* arguments, Address function);

/// Null unless the framework's function of this name is told the result of a check.
CheckJudge judge_for(std::string_view symbol);

}  // namespace ringside::explorer
