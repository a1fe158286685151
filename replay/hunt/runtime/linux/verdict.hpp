// Ending a run from inside it. The server then kills all its processes.
#pragma once

#include <string_view>

#include "hunt/protocol/region.hpp"

namespace ringside::hunt {

inline constexpr std::string_view kNotLoadedReason =
    "starts a program that does not load the hunt's library: one that is statically linked or setuid, or that lacks a "
    "library of its own";

/// A deadlock or a hang comes with every thread's call stack. There is no deadlock if the outside could end it.
[[noreturn]] void end_run(Verdict verdict) noexcept;
/// The calling thread does what cannot be controlled. `reason` follows the thread's name in a sentence.
[[noreturn]] void give_up(std::string_view reason) noexcept;
void set_reason(std::string_view reason) noexcept;

}  // namespace ringside::hunt
