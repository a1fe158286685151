// RC11 by brute force. It adds events in every order, with every source and every place in coherence order, keeps each
// graph that the axioms allow, and remembers them all. Locks and waits follow their textbook definitions.
#pragma once

#include <cstdint>
#include <set>

#include "models/litmus_program.hpp"

namespace ringside::models {

struct AllowedExecutions {
  std::uint64_t count = 0;  ///< Only for a program of atomics, fences and jumps.
  std::set<LitmusOutcome> outcomes;
  bool can_hang = false;
  bool can_race = false;
};

/// For programs of about a dozen operations. Endless loops that exchange must all write the same value.
AllowedExecutions enumerate_rc11(const LitmusProgram& program);

}  // namespace ringside::models
