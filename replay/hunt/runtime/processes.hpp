// How a process joins the run: as the first, as a forked or spawned child, or anew after exec.
#pragma once

#include <span>

#include "hunt/runtime/scheduler.hpp"

namespace ringside::hunt {

// Around a call that makes a process. The parent keeps the baton, and waits until the child has parked.
void expect_child(Thread& self) noexcept;
/// `child` is its id; 0 if that is not known, and negative if there is none.
void await_child(Thread& self, int child) noexcept;
/// In a child that has its parent's memory. Returns when it gets the baton.
void arrive_as_forked_child();

/// How many entries with_hunts_variables() needs room for.
std::size_t room_for(char* const* environment) noexcept;
/// The environment, with what a new program needs to join the run put back if it was taken out.
char* const* with_hunts_variables(char* const* environment, std::span<char*> room) noexcept;

}  // namespace ringside::hunt
