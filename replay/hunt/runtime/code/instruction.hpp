// Decodes the instructions that can be steps, and single-steps one out of line while a breakpoint replaces it.
#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace ringside::hunt {

inline constexpr std::size_t kLongestInstruction = 15;

/// An instruction with a memory operand, which neither jumps nor uses the stack implicitly.
struct MemoryInstruction {
  static constexpr std::int8_t kNoRegister = -1;

  enum class Change : std::uint8_t { other, exchange, compare_exchange, addition };

  /// Whether the instruction is certain to change its operand, whose low bytes are `value`.
  [[nodiscard]] bool will_change(std::uint64_t value, const ucontext_t& context) const noexcept;
  [[nodiscard]] std::uintptr_t end() const noexcept { return address + length; }
  [[nodiscard]] std::uintptr_t operand_in(const ucontext_t& context) const noexcept;

  std::uintptr_t address;
  std::array<std::uint8_t, kLongestInstruction> bytes;
  std::uint8_t length;
  std::uint8_t size;  ///< Of the operand, in bytes.
  bool reads;
  bool writes;
  bool is_locked;
  Change change;
  // Registers are indices into ucontext_t's gregs.
  std::int8_t compared;  ///< The register that is compared with the operand, to tell whether an exchange changes it.
  std::int8_t base;
  std::int8_t index;
  std::uint8_t scale;
  std::int64_t displacement;
  std::uint8_t modrm_offset;
  std::int8_t unused_register;  ///< A register that the instruction does not use. Set only for a RIP-relative operand.
};

/// `code` is the program's original bytes at `address`, without any breakpoint. `length` is set for every kind of
/// instruction, and is 0 if the bytes do not decode.
std::optional<MemoryInstruction> decode_memory_instruction(std::uintptr_t address, std::span<const std::uint8_t> code,
                                                           std::uint8_t* length = nullptr) noexcept;

/// Resumes the thread in a copy of the instruction, which then jumps back to the next one.
/// Each thread has its own `slot`.
void run_displaced(const MemoryInstruction& instruction, std::uint32_t slot, ucontext_t& context) noexcept;
[[nodiscard]] bool is_displaced(const ucontext_t& context) noexcept;
/// For a signal that interrupted such a copy. Rewrites the context as if the thread were in the original code.
void undo_displacement(ucontext_t& context) noexcept;
/// Call once in each process, before run_displaced(). False if the system forbids writable code.
bool prepare_displacement() noexcept;

}  // namespace ringside::hunt
