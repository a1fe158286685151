// Chooses who runs by the run's plan.
//
// The runnable thread with the highest priority runs, and one that the plan holds back runs only when no other can get
// anywhere. Priorities are positive until a thread yields, spins or uses up its quantum; then it goes below all others.
// No plan starves a thread: one that has been passed over for long gets a quantum, whatever its rank.
//
// A context switch costs as much as a hundred steps. So a run has an allowance of them, which new sites and new threads
// add to generously, and mere repetition only slowly.
#pragma once

#include "hunt/runtime/scheduler.hpp"

namespace ringside::hunt {

void start_steering() noexcept;
void steer_new_thread(Thread& thread) noexcept;
/// These return a runnable thread, or a sleeping one for whose sake the others are delayed.
Thread& steer_at_step(Thread& self, Caller caller, bool gives_way) noexcept;
Thread& steer_after_turn() noexcept;

}  // namespace ringside::hunt
