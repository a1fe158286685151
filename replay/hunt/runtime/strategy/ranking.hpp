#pragma once

#include <limits>

#include "hunt/runtime/strategy/roster.hpp"

namespace ringside::hunt {

/// The random numbers of one run's search.
struct Priorities {
  static constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

  /// Never negative.
  std::int64_t random() noexcept { return static_cast<std::int64_t>(dice.roll() >> 1); }
  std::int64_t below_all_others() noexcept { return --lowest; }

  Dice dice;
  std::int64_t lowest;
};

/// A way to give threads priorities. The search runs the runnable thread with the highest.
class Ranking {
 public:
  Ranking(const Plan& plan, Priorities& priorities) noexcept : plan_(plan), priorities_(priorities) {}

  virtual std::int64_t at_birth(const Contender& /*thread*/) noexcept { return priorities_.random(); }
  virtual std::int64_t at_step(const Contender& thread) noexcept = 0;
  virtual void after_pick(const Contender& /*picked*/, Roster& /*roster*/) noexcept {}

 protected:
  ~Ranking() = default;

  const Plan& plan_;
  Priorities& priorities_;
};

}  // namespace ringside::hunt
