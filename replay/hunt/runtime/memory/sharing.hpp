// Which instructions of an ordinary build use memory that another thread uses too, with nothing to order the two.
//
// It is a small race detector, fed by the samples of a survey. Its answers only choose where steps are taken, so it may
// err either way.
#pragma once

#include <cstdint>

#include "hunt/runtime/scheduler/thread.hpp"

namespace ringside::hunt::sharing {

/// Nothing else here may be called while this is false.
extern constinit bool is_tracked;

struct Sample {
  std::uintptr_t code;  ///< Zero for a free.
  std::uintptr_t address;
  std::uint8_t size;
  bool writes;
  bool is_in_a_handler;  ///< A signal handler races with the code that it interrupts.
};

/// Calls `on_race` with the code of both sides.
void add(const Thread& self, const Sample& sample, void (*on_race)(std::uintptr_t code)) noexcept;
/// The memory starts a new life.
void forget(std::uintptr_t address, std::size_t size) noexcept;
[[nodiscard]] bool was_last_written_by(const Thread& self, std::uintptr_t address) noexcept;

void acquire(const Thread& self, std::uintptr_t object) noexcept;
void release(const Thread& self, std::uintptr_t object) noexcept;

}  // namespace ringside::hunt::sharing
