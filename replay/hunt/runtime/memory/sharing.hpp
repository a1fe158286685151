// Finds the instructions of an ordinary build that use the same memory as another thread, without synchronisation.
//
// It is a small race detector, fed by the samples of a survey. Its answers only choose where steps are taken, so both
// false positives and false negatives are acceptable.
#pragma once

#include <cstdint>

#include "hunt/runtime/scheduler/thread.hpp"

namespace ringside::hunt::sharing {

/// Nothing else here may be called while this is false.
extern constinit bool is_tracked;

struct Sample {
  std::uintptr_t code;  ///< The instruction's address, or zero for a call of free().
  std::uintptr_t address;
  std::uint8_t size;
  bool writes;
  bool is_in_a_handler;  ///< A signal handler races with the code that it interrupts.
};

/// If the sample races with an earlier one, calls `on_race` for each of the two instructions.
void add(const Thread& self, const Sample& sample, void (*on_race)(std::uintptr_t code)) noexcept;
/// Forgets all earlier accesses, because the memory is being reused.
void forget(std::uintptr_t address, std::size_t size) noexcept;
[[nodiscard]] bool was_last_written_by(const Thread& self, std::uintptr_t address) noexcept;

void acquire(const Thread& self, std::uintptr_t object) noexcept;
void release(const Thread& self, std::uintptr_t object) noexcept;

}  // namespace ringside::hunt::sharing
