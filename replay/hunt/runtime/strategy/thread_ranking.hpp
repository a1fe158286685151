#pragma once

#include "hunt/runtime/strategy/ranking.hpp"

namespace ringside::hunt {

/// Each thread keeps a random priority, until a rare step drops it below all others. This is Burckhardt and others'
/// probabilistic concurrency testing (PCT, 2010).
class ThreadRanking final : public Ranking {
 public:
  using Ranking::Ranking;

  std::int64_t at_step(const Contender& thread) noexcept override {
    return priorities_.dice.one_in(plan_.drop_odds) ? priorities_.below_all_others() : thread.priority;
  }
};

}  // namespace ringside::hunt
