// Ending a run from inside it. The server then kills all its processes.
#pragma once

#include <string_view>

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

/// Tells the server that the run has its verdict.
inline constexpr int kVerdictSignal = SIGUSR1;

inline constexpr std::string_view kNotLoadedReason =
    "starts a program that does not load the hunt's library: one that is statically linked or setuid, or that lacks a "
    "library of its own";

[[noreturn]] void end_run(Verdict verdict) noexcept;
/// A deadlock or a hang, with every thread's call stack; or no verdict, if a thread may be waiting for the outside.
[[noreturn]] void end_with_stuck_threads(Verdict verdict) noexcept;
/// The calling thread does what cannot be controlled. `reason` follows the thread's name in a sentence.
[[noreturn]] void give_up(std::string_view reason) noexcept;
void set_reason(std::string_view reason) noexcept;

}  // namespace ringside::hunt
