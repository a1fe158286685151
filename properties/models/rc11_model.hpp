// RC11 by brute force: every choice of reads-from and coherence order, tested against the axioms as they are printed.
#pragma once

#include <cstdint>
#include <set>

#include "models/litmus_program.hpp"

namespace ringside::models {

struct AllowedExecutions {
  std::uint64_t count = 0;
  std::set<LitmusOutcome> outcomes;
};

/// For programs of about ten operations.
AllowedExecutions enumerate_rc11(const LitmusProgram& program);

}  // namespace ringside::models
