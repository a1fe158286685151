// Chooses who runs by replaying a given schedule.
//
// It follows the schedule as far as it can, since both the shrinker and a changed program give it schedules that do not
// fit. A turn is skipped if its thread cannot run, or is already past that step. Before the first given turn and after
// the last, the *usual order* holds: each thread runs until it blocks, yields or has used up a quantum, and then the
// next thread in order of creation runs.
#pragma once

#include "hunt/runtime/strategy/strategy.hpp"

namespace ringside::hunt {

class Following final : public Strategy {
 public:
  struct State {
    std::uint32_t next_turn;
  };

  Following(Region& region, Roster& roster, State& state) noexcept : region_(region), roster_(roster), state_(state) {}

  void admit(Contender& /*thread*/) noexcept override {}
  Contender& at_step(Contender& running, bool gives_way) noexcept override;
  Contender& after_turn(Ending ending) noexcept override;
  std::uint32_t choose(const Contender& running, Question question, std::uint32_t ways) noexcept override;
  std::uint32_t choose_fault(const Fault& occasion, std::uint32_t ways) noexcept override;

  /// After the run: notes a divergence if the run ended before the schedule did.
  void finish() noexcept;

 private:
  /// The schedule's current turn. Null before its first turn and after its last.
  [[nodiscard]] const Turn* given_turn() const noexcept;
  Contender* thread_for(const Turn& turn) noexcept;
  Contender& next_in_order() noexcept;
  void note_divergence() noexcept;

  Region& region_;
  Roster& roster_;
  State& state_;
};

}  // namespace ringside::hunt
