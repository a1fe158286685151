// What happens at a data race. The run ends, unless races are allowed;
// then both instructions become steps in later runs.
#pragma once

#include "hunt/runtime/memory/shadow.hpp"

namespace ringside::hunt {

struct PastAccess {
  std::uint64_t place : 48;   ///< Its Context if call stacks are kept, otherwise its instruction's address.
  std::uint64_t thread : 16;  ///< The low bits of the ThreadNumber.
  std::uint32_t time;
  ClockSlot slot;
  std::uint8_t bytes;  ///< A bit for each byte of the granule. Zero when the entry is vacant.
  Touch touch;
};

void report_race(std::uintptr_t address, const PastAccess& earlier, const PastAccess& later) noexcept;
/// In the run that is traced for the report: records an access to the address that is known to race.
void note_watched_access(std::uintptr_t code) noexcept;
/// Whether Region::racing lists this instruction.
bool is_known_to_race(std::uintptr_t code) noexcept;

}  // namespace ringside::hunt
