// Liveness analysis of one function's machine code: whether a register or a stack slot can still be read, after a call
// returns, before it is overwritten. Whatever it does not understand counts as live.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <unordered_map>
#include <vector>

#include "explore/run/address_space.hpp"

namespace ringside::explorer {

/// The callee-saved registers are rbx and r12 to r15, numbered in that order. No other register holds a value across a
/// call.
inline constexpr int kCalleeSavedCount = 5;

class Liveness {
 public:
  /// A bit for each byte of a register, or of eight bytes of the stack.
  using ByteMask = std::uint8_t;

  /// The analysis of the function that contains this return address. Null unless the function keeps a frame pointer in
  /// the usual way.
  static Liveness* at(Address resume);

  /// The registers that it pushes, from just below its frame pointer down. It uses no other callee-saved one.
  [[nodiscard]] const std::vector<int>& saved_registers() const { return saved_registers_; }
  /// How far above its frame pointer it reaches, for arguments on the stack.
  [[nodiscard]] std::int64_t end_of_arguments() const { return end_of_arguments_; }

  [[nodiscard]] bool may_read_register(Address resume, int number, ByteMask bytes);
  /// `offset` is from the frame pointer. A variable whose address is taken is always live, unless `is_cas_expected`
  /// says that its address is only ever passed to calls, as a compare-exchange's `expected` is.
  [[nodiscard]] bool may_read_slot(Address resume, std::int32_t offset, ByteMask bytes, bool is_cas_expected);

 private:
  enum class Flow : std::uint8_t {
    next,
    branch,
    jump,
    unknown_jump,
    exit,
    call,
    transparent_call,  ///< A call of a hook that cannot throw, read a stack slot, or let another thread read one.
    noreturn_call,     ///< A call that does not return.
  };

  struct Instruction {
    Address address = 0;
    Address target = 0;  ///< Of a jump, or a call's landing pad.
    Flow flow = Flow::next;
    std::array<ByteMask, kCalleeSavedCount> reads{};
    std::array<ByteMask, kCalleeSavedCount> overwrites{};
    std::int64_t slot_offset = 0;
    std::int64_t slot_size = 0;
    bool reads_slot = false;
    bool overwrites_slot = false;
  };

  /// What an instruction does to the value in question.
  struct Use {
    ByteMask reads;
    ByteMask overwrites;
  };

  class Decoder;

  [[nodiscard]] std::size_t index_of(Address address) const;
  template <typename UseOf>
  bool may_read(Address resume, std::uint32_t question, ByteMask bytes, UseOf use_of);

  std::vector<Instruction> instructions_;
  std::vector<int> saved_registers_;
  std::int64_t end_of_arguments_ = 0;
  /// A pointer may lead to any slot from here up.
  std::int64_t lowest_address_taken_ = 0;
  bool has_unknown_slots_ = false;
  std::unordered_map<std::uint64_t, bool> answers_;
};

}  // namespace ringside::explorer
