// Steps at the instructions that Region::breakpoints lists.
//
// A trap takes some microseconds, so a hot instruction is a step only for a limited number of hits, and then runs at
// full speed. It gets a few more steps whenever something changes: a thread starts, a thread is preempted at a
// breakpoint, or the run has gone on for a while. All this is counted and not timed, so it is the same in a rerun.
// Saved schedules depend on the counts.
#pragma once

#include "hunt/runtime/code/patches.hpp"
#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

/// Call before a debugger attaches. The patches then never change, so the debugger treats them as the program's code.
void set_permanent_breakpoints() noexcept;
/// Arms the breakpoints, and starts a planned survey. Call when a thread, a process or a timer has been started.
void watch_instructions() noexcept;
/// The same, but only at intervals or after new code is loaded. May be called at any time between steps.
void watch_instructions_now_and_then() noexcept;
void before_context_switch(const Task& running) noexcept;
/// The program is about to unmap this memory, or to change its protection.
void release_code(std::uintptr_t address, std::size_t size, bool is_unmapped) noexcept;

/// Handles a hit: takes the instruction's steps, if any, and then lets the thread execute the instruction.
void pass_patch(Patch& patch, ucontext_t& context, Caller caller);

/// A *free poll* is an iteration of a spin loop that does not use up its breakpoint's steps. Once none are left, a loop
/// has polled for so long that more steps would not help.
[[nodiscard]] bool has_free_polls() noexcept;

/// Hashes the registers and the top of the stack, where unoptimised code keeps its loop counters.
std::uint64_t hash_of_machine_state(const ucontext_t& context) noexcept;

}  // namespace ringside::hunt
