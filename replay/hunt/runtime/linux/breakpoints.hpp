// Steps at the instructions that a run's orders list.
//
// A trap takes some microseconds, so a hot instruction is a step only so many times, and then runs at full speed. It
// gets a few more steps whenever something changes: a thread starts, one is stopped at a breakpoint, or the run has
// gone on for a while. All this is counted and not timed, so it is the same in a rerun. Saved schedules depend on the
// counts.
#pragma once

#include "hunt/runtime/code/patches.hpp"
#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

/// Before a debugger attaches, so that it takes the breakpoints for the program's own code.
void set_permanent_breakpoints() noexcept;
/// A thread, a process or a timer has been started.
void watch_instructions() noexcept;
/// At any time between steps.
void watch_instructions_now_and_then() noexcept;
void before_context_switch(const Task& running) noexcept;
/// The program is about to unmap this memory, or to change its protection.
void release_code(std::uintptr_t address, std::size_t size, bool is_unmapped) noexcept;

/// Takes the steps that the instruction has, and lets the thread carry it out.
void pass_patch(Patch& patch, ucontext_t& context, Caller caller);

/// If not, a loop has polled for so long that more steps would not help it.
[[nodiscard]] bool has_free_polls() noexcept;

/// Of the registers and the top of the stack, where unoptimised code counts a loop's rounds.
std::uint64_t hash_of_machine_state(const ucontext_t& context) noexcept;

}  // namespace ringside::hunt
