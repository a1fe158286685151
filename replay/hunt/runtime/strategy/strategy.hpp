#pragma once

#include "hunt/runtime/strategy/roster.hpp"

namespace ringside::hunt {

/// Decides who runs. It returns a runnable thread, or a sleeping one for whose sake the others are delayed.
///
/// Each process of a run has an object of its own, and all of them share one state.
class Strategy {
 public:
  enum class Question : std::uint8_t { which_waiter, which_store, is_delayed_past_a_timer };

  virtual void admit(Contender& thread) noexcept = 0;
  /// The running thread could go on. One that `gives_way` asks that others run, as a yield or a spin does.
  virtual Contender& at_step(Contender& running, bool gives_way) noexcept = 0;
  /// The running thread cannot go on, and some other can.
  virtual Contender& after_turn(Ending ending) noexcept = 0;
  /// Which of several `ways` the thread's latest step goes. 0 is the usual one.
  virtual std::uint32_t choose(const Contender& running, Question question, std::uint32_t ways) noexcept = 0;
  /// The way in which this call has a fault, from 1 to `ways`, or 0 if it has none.
  virtual std::uint32_t choose_fault(const Fault& occasion, std::uint32_t ways) noexcept = 0;

 protected:
  ~Strategy() = default;
};

}  // namespace ringside::hunt
