#pragma once

#include "hunt/runtime/strategy/ranking.hpp"

namespace ringside::hunt {

/// Each site has one random priority for the whole run, so threads that run the same code gather at low-priority sites.
class SiteRanking final : public Ranking {
 public:
  using Ranking::Ranking;

  std::int64_t at_birth(const Contender& thread) noexcept override { return at_step(thread); }

  std::int64_t at_step(const Contender& thread) noexcept override {
    // The low bits are random, to choose among threads at one site.
    return static_cast<std::int64_t>(scramble(plan_.seed, raw(thread.site)) >> 33 << 32 |
                                     priorities_.dice.roll() >> 32);
  }
};

}  // namespace ringside::hunt
