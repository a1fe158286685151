#pragma once

#include "hunt/runtime/strategy/roster.hpp"

namespace ringside::hunt {

/// Decides who runs. It returns a runnable thread, or else a sleeping thread, in which case the runnable threads are
/// delayed until that thread wakes.
///
/// Each process of a run has its own Strategy object, and all those objects share one state.
class Strategy {
 public:
  enum class Question : std::uint8_t { which_waiter, which_store, is_delayed_past_a_timer };

  virtual void admit(Contender& thread) noexcept = 0;
  /// The running thread could go on.
  /// `gives_way` means that it asks for other threads to run, as in a yield or a spin loop.
  virtual Contender& at_step(Contender& running, bool gives_way) noexcept = 0;
  /// The running thread cannot go on, and some other can.
  virtual Contender& after_turn(Ending ending) noexcept = 0;
  /// Picks one of the `ways` possible results of the thread's latest step. 0 is the usual result.
  virtual std::uint32_t choose(const Contender& running, Question question, std::uint32_t ways) noexcept = 0;
  /// Picks which variant of the fault this call gets, from 1 to `ways`, or 0 for no fault.
  virtual std::uint32_t choose_fault(const Fault& occasion, std::uint32_t ways) noexcept = 0;

 protected:
  ~Strategy() = default;
};

}  // namespace ringside::hunt
