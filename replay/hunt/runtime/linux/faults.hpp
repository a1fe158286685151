// Injected faults: what a correct machine may do to a call, but seldom does. A fault is injected only where the call's
// manual page allows it for that kind of descriptor.
#pragma once

#include "hunt/runtime/linux/call.hpp"
#include "hunt/runtime/linux/descriptors.hpp"

namespace ringside::hunt {

/// Returns the read or write unchanged, or with a smaller size if a short transfer is injected.
SystemCall perhaps_shortened(const Call& call, Descriptor facts, bool is_input) noexcept;
/// `code` is the return address of a call of malloc or the like.
bool does_allocation_fail(Task& self, std::uintptr_t code) noexcept;
/// No allocation fails before main, since the program could not handle that.
void note_start_of_main() noexcept;

}  // namespace ringside::hunt
