// Detours: ways into the explorer from code that expects no call, or expects to call something else. Every register is
// as it was when that code goes on.
#pragma once

#include <cstddef>

#include "explore/run/threads/thread.hpp"

namespace ringside::explorer {

/// What a detour pushes, from the lowest address up.
struct SavedRegisters {
  template <typename Pointee>
  [[nodiscard]] Pointee* pointer(int position) const {
    return pointer_to<Pointee>(arguments[position]);
  }

  /// By its number in machine code.
  [[nodiscard]] Address general(int number) const;
  /// Zeroes a general register that is about to be overwritten.
  void clear(int number);
  /// Where the vector registers are saved, below these.
  [[nodiscard]] Address lowest_saved() const { return (address_of(this) - 3072) & ~Address{63}; }

  Address arguments[6];
  Address rax;
  Address r10;
  Address gate;             ///< r11, in which a gate puts its number.
  Address callee_saved[5];  ///< rbx, and r12 to r15.
  Address flags;
  Address frame_pointer;
  Address caller;
};

inline constexpr std::size_t kGateCount = 4096;

/// Finds which registers this processor has. Call it before any detour is taken.
void find_saved_state();

/// Makes a gate that leads to the function, and returns its address. In a body, a call of it first calls
/// on_import_call(). The number must be below kGateCount.
Address open_gate(std::size_t number, Address function);
void on_import_call(Thread& thread, const SavedRegisters& call);
/// The instruction is at `registers.caller`.
void on_instruction(Thread& thread, SavedRegisters& registers);

}  // namespace ringside::explorer
