#pragma once

#include "hunt/runtime/strategy/coverage.hpp"

namespace ringside::hunt {

/// The sites at which a plan keeps threads waiting, and the pairs of sites that it wants to follow each other.
class Holds {
 public:
  struct State {
    std::array<std::uint32_t, Plan::kHolds> arrivals;
    std::array<bool, Plan::kHolds> is_spent;
  };

  Holds(const Plan& plan, Roster& roster, const Coverage& coverage, State& state) noexcept
      : plan_(plan), roster_(roster), coverage_(coverage), state_(state) {}

  /// A thread has reached this site. Returns whether it is held there.
  bool arrive_at(SiteHash site) noexcept;
  /// The thread that must run now so that a Hold's `site` follows its `after`, or null.
  Contender* next_of_a_pair() noexcept;
  /// The held thread with the highest value is released first.
  [[nodiscard]] std::int64_t release_priority(const Contender& thread) const noexcept;

 private:
  Contender* next_of_pair(std::size_t index) noexcept;

  const Plan& plan_;
  Roster& roster_;
  const Coverage& coverage_;
  State& state_;
};

}  // namespace ringside::hunt
