#pragma once

#include "hunt/runtime/strategy/ranking.hpp"

namespace ringside::hunt {

/// Each step gets a random priority, as in Yuan and others, "Partial Order Aware Concurrency Sampling" (2018).
class PartialOrderRanking final : public Ranking {
 public:
  using Ranking::Ranking;

  std::int64_t at_step(const Contender& /*thread*/) noexcept override { return priorities_.random(); }

  /// Each other pending step on the same object as the picked step gets a new priority.
  void after_pick(const Contender& picked, Roster& roster) noexcept override {
    if (picked.object == 0) return;
    roster.for_each([&](Contender& rival) {
      if (&rival != &picked && rival.object == picked.object && rival.priority >= 0)
        rival.priority = priorities_.random();
    });
  }
};

}  // namespace ringside::hunt
