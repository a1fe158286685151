// Call stacks for the report. Taking a note allocates nothing, so a traced run has the same addresses as any other.
#pragma once

#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

Place place_of(std::uintptr_t address) noexcept;
/// `self` must be the calling thread, inside the runtime. When the list is full, the last note is overwritten.
Note& take_note_of(const Task& self, Note::Kind kind) noexcept;

}  // namespace ringside::hunt
