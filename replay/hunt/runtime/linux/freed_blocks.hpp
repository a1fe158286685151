// Writes to freed memory in an ordinary build. The C library seldom notices one, and the program crashes much later or
// not at all. Only the latest few frees are remembered, and only a write at a breakpoint is checked.
#pragma once

#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

/// Nothing else here needs to be called while this is false.
extern constinit bool tracks_freed_blocks;

void start_tracking_freed_blocks() noexcept;
/// `code` is the return address of the call.
void note_freed(const Task& self, std::uintptr_t block, std::size_t size, std::uintptr_t code) noexcept;
void note_reused(std::uintptr_t block, std::size_t size) noexcept;
/// Ends the run if another thread has freed this memory.
void check_write(const Task& self, std::uintptr_t address, std::uintptr_t code) noexcept;

}  // namespace ringside::hunt
