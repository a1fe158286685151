// Call stacks for the report. Taking one allocates nothing, so a traced run has the same addresses as any other.
#pragma once

#include "hunt/runtime/linux/tasks.hpp"

namespace ringside::hunt {

Place place_of(std::uintptr_t address) noexcept;
/// Of the calling thread, which is inside. When there is no room, the last note is written over.
Note& take_note_of(const Task& self, Note::Kind kind) noexcept;

}  // namespace ringside::hunt
