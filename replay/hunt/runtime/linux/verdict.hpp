// Ending a run from inside it. The server then kills all its processes.
#pragma once

#include <string_view>

#include "hunt/protocol/region.hpp"

namespace ringside::hunt {

inline constexpr std::string_view kNotLoadedReason =
    "starts a program that does not load the hunt's library: one that is statically linked or setuid, or that lacks a "
    "library of its own";

/// For a deadlock or a hang, notes every thread's call stack. A deadlock that something outside the run could end
/// becomes Verdict::uncontrolled.
[[noreturn]] void end_run(Verdict verdict) noexcept;
/// Ends the run because the calling thread does something that cannot be controlled.
/// In the message, `reason` follows the thread's name.
[[noreturn]] void give_up(std::string_view reason) noexcept;
void set_reason(std::string_view reason) noexcept;

}  // namespace ringside::hunt
