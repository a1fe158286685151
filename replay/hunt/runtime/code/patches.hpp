// The instructions that trap, in this process's own copy of its code.
//
// The first byte of each is replaced by `hlt`, which raises SIGSEGV. With `int3` a debugger would stop at every one.
#pragma once

#include "hunt/runtime/code/instruction.hpp"
#include "hunt/runtime/code/modules.hpp"

namespace ringside::hunt {

/// A patch is a breakpoint, a probe, or both. A *breakpoint* is a step. A *probe* only records which memory its
/// instruction uses, and does not affect the schedule.
struct Patch {
  /// Writes `hlt` or the original byte, as the members require.
  void apply() const noexcept;
  [[nodiscard]] MemoryInstruction instruction() const noexcept;

  std::uintptr_t address;
  std::uint8_t first_byte;
  std::uint8_t length;
  bool is_gone;       ///< The code has been unmapped, or the program modifies that code itself.
  bool always_traps;  ///< Set under a debugger, which would not notice if the code changed under its own breakpoints.

  // The state of a breakpoint. `operand`, `value` and `machine_state` are from its latest step.
  std::optional<std::uint16_t> breakpoint;  ///< Index in Region::breakpoints.
  bool is_armed;
  std::uint32_t steps_left;
  std::uintptr_t operand;
  std::uint64_t value;
  std::uint64_t machine_state;

  // The state of a probe.
  std::uint8_t probes_left;
  std::uint8_t rounds_of_probes;
  bool is_learnt;
  std::uint8_t repeats;  ///< How often in a row it has found the same value at the same address.
  std::uintptr_t probed_operand;
  std::uint64_t probed_value;
};

/// Null if there is none.
Patch* patch_at(std::uintptr_t address) noexcept;
/// The instruction's module must be writable. Null when there is no room.
Patch* add_patch(const MemoryInstruction& instruction) noexcept;
std::span<Patch> all_patches() noexcept;
/// Calls `visit` for each memory instruction of the function, which may have patches already.
void for_each_memory_instruction(CodeSpan function, void (*visit)(const MemoryInstruction&)) noexcept;
/// Restores the module's original code, and allows no further patches in it.
void remove_patches_in(CodeModule& module) noexcept;

}  // namespace ringside::hunt
