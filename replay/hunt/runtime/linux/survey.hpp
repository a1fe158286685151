// Learns which instructions of an ordinary build should be steps.
//
// In a few runs, the *surveys*, each memory instruction that runs while another thread exists gets a probe. The pages
// of code are made non-executable, so only the functions that run are decoded. A probe samples a few hits in each of a
// few turns and then removes itself, so a survey's cost depends on how much code runs, and not on how long it runs.
// Every locked instruction is learnt, and so is each plain one that races. Later runs have breakpoints there.
//
// A survey takes no step and no simulated time, so its schedule can be rerun without it.
#pragma once

#include "hunt/runtime/code/patches.hpp"
#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

/// Does nothing unless the run's plan is a survey, and the process has something that could race.
void survey_if_planned() noexcept;
/// Even a process with one thread can race, once it has shared memory or a signal handler.
void note_shared_mapping() noexcept;
void note_own_handler() noexcept;
/// Call at a context switch. Rearms the probes, so that the next thread's hits are sampled too.
void renew_probes() noexcept;
/// Removes all probes. Call before the runtime does something that could not handle their traps.
void end_survey() noexcept;
void forget_probes_in(CodeSpan code) noexcept;

/// Handles a fault on an instruction fetch, by probing that page's functions.
/// Returns whether the survey caused the fault.
bool probe_page(std::uintptr_t address) noexcept;
/// Call for every hit of a patch. `is_for_runtime` means that the runtime called the patched code.
void sample_hit(Task& self, Patch& patch, const MemoryInstruction& instruction, std::uintptr_t operand,
                bool is_for_runtime) noexcept;
void sample_free(const Task& self, std::uintptr_t block, std::size_t size) noexcept;

/// A signal handler, or the child of a multithreaded fork, may find one of the C library's internal locks held. So the
/// locked instructions that it runs in the C library are learnt. Later runs can then preempt another thread while it
/// holds such a lock.
void probe_c_library(bool is_on) noexcept;

/// For a thread that has stopped taking steps: from now on, records each load that keeps reading the same value.
void look_for_polls() noexcept;
/// Ends look_for_polls(). Returns whether it found such a load that the run had no polling breakpoint for, or whose
/// breakpoint ran out of steps.
bool learn_polls(bool would_more_steps_help) noexcept;

/// The low bytes of the operand, or nothing if its memory is not readable.
std::optional<std::uint64_t> value_at(std::uintptr_t operand, std::size_t size) noexcept;

}  // namespace ringside::hunt
