// Chooses who runs by a given schedule.
//
// It follows as far as it can, since the shrinker and a changed program both give it schedules that do not fit. A turn
// of a thread that cannot run, or is past that step already, is skipped. Before the first given turn and after the
// last, each thread runs until it blocks, yields or has used up a quantum, and the next in order of creation follows.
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

  /// After the run: notes if the schedule had more in it.
  void finish() noexcept;

 private:
  /// Null before the first, and after the last.
  [[nodiscard]] const Turn* given_turn() const noexcept;
  Contender* thread_for(const Turn& turn) noexcept;
  Contender& next_in_order() noexcept;
  void note_divergence() noexcept;

  Region& region_;
  Roster& roster_;
  State& state_;
};

}  // namespace ringside::hunt
