// The system's random numbers. Each thread has a stream of its own, so that the schedule does not change what it gets.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

void fill_randomly(std::span<std::byte> bytes) noexcept;
long get_random(Call& call);

}  // namespace ringside::hunt
