// Chooses who runs by a given schedule.
//
// It follows as far as it can, since the shrinker and a changed program both give it schedules that do not fit. A turn
// of a thread that cannot run, or is past that step already, is skipped. After the last turn, each thread runs until it
// blocks, yields or has used up a quantum, and the next in order of creation follows.
#pragma once

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

Thread& follow_at_step(Thread& self, bool gives_way) noexcept;
Thread& follow_after_turn(Ending ending) noexcept;
std::uint32_t given_choice(const Thread& self) noexcept;
/// After the run: notes if the schedule had more in it.
void finish_following() noexcept;

}  // namespace ringside::hunt
