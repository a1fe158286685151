// Call stacks for the report. Taking one allocates nothing, so a traced run has the same addresses as any other.
#pragma once

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

Place place_of(std::uintptr_t address) noexcept;

/// Of the calling thread, as it stands. When there is no room, the last note is written over.
Note& take_note(Note::Kind kind) noexcept;
// These two take one if the orders ask for it.
void note_step(Thread& self) noexcept;
void note_turn_end(Ending ending) noexcept;

}  // namespace ringside::hunt
