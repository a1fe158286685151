// What a data race leads to: the end of the run, or, when races are allowed, steps at both instructions in later runs.
#pragma once

#include "hunt/runtime/memory/shadow.hpp"

namespace ringside::hunt {

struct PastAccess {
  std::uint64_t place : 48;   ///< Its Context if those are kept, and else its code.
  std::uint64_t thread : 16;  ///< The low bits of its number.
  std::uint32_t time;
  ClockSlot slot;
  std::uint8_t bytes;  ///< Zero when the entry is vacant.
  Touch touch;
};

void report_race(std::uintptr_t address, const PastAccess& earlier, const PastAccess& later) noexcept;
/// In the run that is traced for the report: an access to the memory that the race will be on.
void note_watched_access(std::uintptr_t code) noexcept;
/// Whether the orders list this instruction.
bool is_known_to_race(std::uintptr_t code) noexcept;

}  // namespace ringside::hunt
