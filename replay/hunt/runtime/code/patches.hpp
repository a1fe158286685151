// The instructions that trap, in this process's own copy of its code.
//
// The first byte of each is replaced by `hlt`, which raises SIGSEGV. With `int3` a debugger would stop at every one.
#pragma once

#include "hunt/runtime/code/instruction.hpp"
#include "hunt/runtime/code/modules.hpp"

namespace ringside::hunt {

/// A *breakpoint* is a step. A *probe* only notes what memory its instruction uses, and the run goes on unchanged.
struct Patch {
  /// Makes the code agree with the members.
  void apply() const noexcept;
  [[nodiscard]] MemoryInstruction instruction() const noexcept;

  std::uintptr_t address;
  std::uint8_t first_byte;
  std::uint8_t length;
  bool is_gone;       ///< Its code has been unmapped, or the program changes that itself.
  bool always_traps;  ///< A debugger would not notice if the code changed under its own breakpoints.

  // As a breakpoint. The last three are of its latest step.
  std::optional<std::uint16_t> breakpoint;  ///< Its place among the run's.
  bool is_armed;
  std::uint32_t steps_left;
  std::uintptr_t operand;
  std::uint64_t value;
  std::uint64_t machine_state;

  // As a probe.
  std::uint8_t probes_left;
  std::uint8_t rounds_of_probes;
  bool is_learnt;
  std::uint8_t repeats;  ///< How often in a row it has found the same value at the same address.
  std::uintptr_t probed_operand;
  std::uint64_t probed_value;
};

/// Null if there is none.
Patch* patch_at(std::uintptr_t address) noexcept;
/// Its module must be open. Null when there is no room.
Patch* add_patch(const MemoryInstruction& instruction) noexcept;
std::span<Patch> all_patches() noexcept;
/// Calls `visit` for each memory instruction of the function, which may have patches already.
void for_each_memory_instruction(CodeSpan function, void (*visit)(const MemoryInstruction&)) noexcept;
/// Puts the module's code back as it was, for good.
void remove_patches_in(CodeModule& module) noexcept;

}  // namespace ringside::hunt
