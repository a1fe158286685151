// Learning which instructions of an ordinary build should be steps.
//
// In a few runs, the *surveys*, each memory instruction that runs beside another thread gets a probe. The pages of code
// are made non-executable, so only the functions that run are decoded. A probe samples a few hits in each of a few
// turns and then removes itself, so a survey costs by the code that runs, and not by how long it runs. Every locked
// instruction is learnt, and each plain one that races. Later runs have breakpoints there.
//
// A survey takes no step and no simulated time, so its schedule reruns without it.
#pragma once

#include "hunt/runtime/code/patches.hpp"
#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

/// Does nothing unless the run's plan is a survey, and the process has something that could race.
void survey_if_planned() noexcept;
/// The process has memory that its children will share, or a signal handler.
void note_shared_mapping() noexcept;
void note_own_handler() noexcept;
/// The baton goes to another thread, whose hits are to be sampled too.
void renew_probes() noexcept;
/// Takes all probes away. The runtime is about to do what could not take their traps.
void end_survey() noexcept;
void forget_probes_in(CodeSpan code) noexcept;

/// For a fault on fetching an instruction. Returns whether the survey caused it.
bool probe_page(std::uintptr_t address) noexcept;
/// For any patch that is hit. `is_for_runtime` if the code that has it was called by the runtime.
void sample_hit(Task& self, Patch& patch, const MemoryInstruction& instruction, std::uintptr_t operand,
                bool is_for_runtime) noexcept;
void sample_free(const Task& self, std::uintptr_t block, std::size_t size) noexcept;

/// A signal handler, or the child of a fork among threads, may find one of the C library's own locks held. So the
/// locked instructions that it runs there are learnt, which lets later runs stop another thread inside that lock.
void probe_c_library(bool is_on) noexcept;

/// For a thread that takes no steps: from now on, notes each load that keeps finding the same value.
void look_for_polls() noexcept;
/// Ends that. Returns whether it has learnt of any such load that the run did not know, or that ran out of steps.
bool learn_polls(bool would_more_steps_help) noexcept;

/// The low bytes of the operand, if that can be read.
std::optional<std::uint64_t> value_at(std::uintptr_t operand, std::size_t size) noexcept;

}  // namespace ringside::hunt
