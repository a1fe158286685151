#pragma once

#include <string_view>

#include "hunt/runtime/scheduler/thread.hpp"

namespace ringside::hunt {

/// What the scheduler needs of the system that the threads run on.
class Host {
 public:
  /// Lets `next` run. Returns when `running` is chosen again.
  virtual void switch_threads(Thread& running, Thread& next) noexcept = 0;
  /// Fires the timers that are due. Returns when the next timer is due.
  virtual SimulatedTime fire_timers() noexcept = 0;
  /// Ends the waits whose condition only the host can check, such as a descriptor becoming ready.
  virtual void poll_waits() noexcept = 0;
  /// No thread can run, and the clock is about to jump by `jump`. First waits in real time for data that the kernel or
  /// an outside peer may still deliver.
  virtual void await_deliveries(SimulatedTime jump) noexcept = 0;

  /// Records the calling thread's current operation and call stack.
  virtual Note& take_note(Note::Kind kind) noexcept = 0;
  virtual Place place_of(std::uintptr_t address) noexcept = 0;
  /// Whether the program has a suppression for a race between these call stacks, which are innermost first.
  virtual bool is_suppressed(std::span<const std::uintptr_t> earlier, std::span<const std::uintptr_t> later,
                             std::uintptr_t address) noexcept = 0;
  // These two do not return.
  virtual void end_run(Verdict verdict) noexcept = 0;
  /// Ends the run because the calling thread does something that cannot be controlled.
  /// In the message, `reason` follows the thread's name.
  virtual void give_up(std::string_view reason) noexcept = 0;

 protected:
  ~Host() = default;
};

}  // namespace ringside::hunt
