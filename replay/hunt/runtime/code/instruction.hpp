// The instructions that can be steps, and how one is carried out while a breakpoint stands in its place.
#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace ringside::hunt {

inline constexpr std::size_t kLongestInstruction = 15;

/// One with an operand in memory, which neither jumps nor uses the stack by itself.
struct MemoryInstruction {
  static constexpr std::int8_t kNoRegister = -1;

  enum class Change : std::uint8_t { other, exchange, compare_exchange, addition };

  /// Whether it is sure to change an operand whose low bytes are these.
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
  // Registers are numbered as a signal's context has them.
  std::int8_t compared;  ///< With the operand, to tell whether an exchange changes it.
  std::int8_t base;
  std::int8_t index;
  std::uint8_t scale;
  std::int64_t displacement;
  std::uint8_t modrm_offset;
  std::int8_t unused_register;  ///< Only if the operand is relative to the instruction's own address.
};

/// `code` is what the program has at `address`, without any breakpoint. `length` is set for any kind of instruction,
/// and to 0 if there is none.
std::optional<MemoryInstruction> decode_memory_instruction(std::uintptr_t address, std::span<const std::uint8_t> code,
                                                           std::uint8_t* length = nullptr) noexcept;

/// Makes the thread go on in a copy of the instruction, which then jumps to the next one. Each thread has a `slot`.
void run_displaced(const MemoryInstruction& instruction, std::uint32_t slot, ucontext_t& context) noexcept;
[[nodiscard]] bool is_displaced(const ucontext_t& context) noexcept;
/// A signal has found the thread in such a copy. Makes the context what it would be in the program's own code.
void undo_displacement(ucontext_t& context) noexcept;
/// Once in each process, before run_displaced(). False if the system forbids code that can be written.
bool prepare_displacement() noexcept;

}  // namespace ringside::hunt
