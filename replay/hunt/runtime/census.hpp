// Which threads and processes a run has.
#pragma once

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

/// It has no number, and cannot be chosen, until it is admitted.
Thread& reserve_thread(std::uint32_t process) noexcept;
void admit(Thread& thread) noexcept;
void remove_thread(Thread& thread) noexcept;

/// Returns its first thread, not yet admitted.
Thread& reserve_process() noexcept;
void remove_process(std::uint32_t process) noexcept;

/// Makes the calling thread the one in this slot.
void become(Thread& thread, const void* stack_top) noexcept;
/// The calling thread has run its last destructor. Passes the baton on for good.
void retire(Thread& self) noexcept;

}  // namespace ringside::hunt
