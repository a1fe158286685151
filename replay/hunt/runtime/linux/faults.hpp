// What a correct machine may do to a call, though it seldom does. Each is only what the manual page of that call allows
// for that kind of descriptor.
#pragma once

#include "hunt/runtime/linux/call.hpp"
#include "hunt/runtime/linux/descriptors.hpp"

namespace ringside::hunt {

/// The read or write, or one that asks for fewer bytes.
SystemCall perhaps_shortened(const Call& call, Descriptor facts, bool is_input) noexcept;
/// `code` is the return address of a call of malloc or the like.
bool does_allocation_fail(Task& self, std::uintptr_t code) noexcept;
/// Before that, a failed allocation is no fault that the program could handle.
void note_start_of_main() noexcept;

}  // namespace ringside::hunt
