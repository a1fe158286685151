#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ringside::preload {

struct Caller {
  const char* return_address;
  const char* stack_pointer;  ///< As it was at the call.
};

/// A return address in the low 48 bits.
/// The high bits give its position, in words above the first caller's stack pointer.
enum class StackSlot : std::uint64_t {};

inline constexpr std::uint64_t kAddressMask = (std::uint64_t{1} << 48) - 1;
inline std::uint64_t address_in(StackSlot slot) noexcept { return static_cast<std::uint64_t>(slot) & kAddressMask; }

/// Whether the stack still holds that return address at that position. The word's top bits may be a pointer signature.
inline bool is_on_stack(StackSlot slot, const char* stack_pointer) noexcept {
  std::uint64_t word = 0;
  __builtin_memcpy(&word, stack_pointer + (static_cast<std::uint64_t>(slot) >> 48) * sizeof word, sizeof word);
  return (word & kAddressMask) == address_in(slot);
}

/// The frames outside a hook's caller, innermost first.
struct Callers {
  static constexpr std::size_t kMost = 47;

  std::array<StackSlot, kMost> slots;
  std::size_t count = 0;
};

/// Uses libgcc's unwinder, which needs no frame pointers, takes no lock and makes no system call. It stops at code with
/// no unwind tables, and where the stack is not contiguous.
void unwind(Caller caller, std::size_t most, Callers& callers) noexcept;

}  // namespace ringside::preload
