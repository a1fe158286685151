#include "hunt/runtime/linux/call.hpp"

#include <unistd.h>

#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/first_format.hpp"
#include "hunt/runtime/linux/signals.hpp"
#include "interpose/glibc.hpp"

namespace ringside::hunt {
namespace {

/// Since 2.41, glibc cancels a thread only if this signal finds it in the call itself, or the call fails with EINTR.
constexpr SignalBits kCancellation = bit_of(interpose::kCancellationSignal);

}  // namespace

bool Call::is_step() const noexcept {
  const Task& self = *current;
  if (self.vfork_child || self.announced_call == number || self.reports_an_error) return false;
  // If a thread were preempted between its error message and its abort, another thread could end the run as a pass.
  if (context != nullptr && (number == SYS_write || number == SYS_writev) && integer(0) == STDERR_FILENO) return false;
  // A retry with another name is not a step, since a file left by an earlier run must not change the step numbers. Nor
  // is the clock reading that glibc makes for each new temporary name.
  const bool is_part_of_retry =
      (row.traits & Row::kOftenRetried) != 0 || (operation_ == Operation::clock && context != nullptr);
  if (is_part_of_retry && self.retries_at_step == self.steps) return false;
  if (!is_first_format()) return true;
  return row.step_since == FormatVersion::first &&
         (context == nullptr || (row.traits & Row::kFromAnyCaller) != 0 || was_hooked_in_first_format());
}

void Call::take_step(bool gives_way) {
  has_stepped_ = true;
  // A trap takes as long as a context switch.
  if (context != nullptr && !is_first_format()) scheduler->outcome.effort += kSwitchEffort;
  if (operation_ == Operation::clock) {
    scheduler->read_clock(*current, caller_);
  } else {
    scheduler->step(*current, operation_, object_, caller_, gives_way);
  }
  has_met_cancellation_ |= (current->deferred_signals & kCancellation) != 0;
  run_deferred_handlers(*current);
}

void Call::step(Operation operation, std::uintptr_t object, bool gives_way) {
  operation_ = operation;
  object_ = object;
  owes_second_step_ = is_step();
  if (owes_second_step_) take_step(gives_way);
}

void Call::proceed() {
  if (owes_second_step_) scheduler->step(*current, Operation::proceed, 0, caller_);
}

long Call::wait(Wait wait, OnSignal on_signal) {
  Task& self = *current;
  has_blocked_ = false;
  if (wait.deadline <= scheduler->now()) return -ETIMEDOUT;
  if (!has_stepped_ && self.announced_call != number) {
    take_step(false);
    return 0;
  }
  if (self.deferred_signals == 0 && !has_met_cancellation_) {
    // Only a real signal ends a wait for a signal, and every user of a futex treats EINTR as a spurious wake-up.
    const bool can_be_interrupted =
        on_signal != OnSignal::restarts && operation_ != Operation::wait_signal && number != SYS_futex;
    if (can_be_interrupted && scheduler->inject(self, Fault::Kind::interruption) != 0) return -EINTR;
    wait.deadline = unless_endless(wait.deadline);
    scheduler->block(self, wait);
    has_blocked_ = true;
    return 0;
  }
  const bool is_cancelled = std::exchange(has_met_cancellation_, false) || (self.deferred_signals & kCancellation) != 0;
  if (on_signal == OnSignal::fails ||
      (on_signal == OnSignal::may_restart && (is_cancelled || !do_deferred_handlers_restart(self))))
    return -EINTR;
  run_deferred_handlers(self);
  return 0;
}

}  // namespace ringside::hunt
