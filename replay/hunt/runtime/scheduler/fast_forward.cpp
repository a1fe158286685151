// Fast-forwarding the clock while threads are busy.
//
// Busy threads may only be waiting for time to pass: they work until a sleeping thread stops them, spin, or poll the
// clock. But they may also be doing real work under a long timeout, which must not fire. So the clock runs as it would
// on a very slow machine, and faster only if the threads do little but yield or spin. Saved schedules depend on these
// rules.
#include <utility>

#include "hunt/runtime/scheduler/scheduler.hpp"

namespace ringside::hunt {
namespace {

constexpr SimulatedTime kReadingTime{25};
constexpr SimulatedTime kLongestReadingTime{100'000'000};
// The most simulated time per unit of effort.
// Ending a sleep early seldom fails a test, but firing a timeout often does.
constexpr SimulatedTime kSlowestStepUnderATimeout{500};
constexpr SimulatedTime kSlowestStepUnderASleep{2000};
/// A thread that polls the clock needs this many readings to cover most of the way to another thread's deadline.
constexpr std::int64_t kReadingsToADeadline = 50'000'000;

}  // namespace

void Scheduler::end_busy_stretch() noexcept {
  state_.busy_since = outcome.effort;
  state_.yields_while_busy = 0;
}

bool Scheduler::is_long_busy() const noexcept {
  return outcome.effort - state_.busy_since >= conditions().fast_forward_after;
}

bool Scheduler::may_jump_while_busy() noexcept {
  if (conditions().version == FormatVersion::first) return true;
  const std::uint64_t busy = outcome.effort - state_.busy_since;
  const bool ends_a_sleep = roster.find([&](const Contender& thread) {
    return thread.wakes_at == state_.next_deadline && thread.operation == Operation::sleep;
  }) != nullptr;
  // A run that mostly yields or spins would otherwise be reported as a hang.
  if (state_.yields_while_busy * kSwitchEffort >= busy / 2 && (ends_a_sleep || busy >= conditions().max_steps / 2))
    return true;
  return state_.next_deadline - outcome.now <=
         busy * (ends_a_sleep ? kSlowestStepUnderASleep : kSlowestStepUnderATimeout);
}

void Scheduler::fast_forward_if_long_busy(Thread& self) noexcept {
  // The clock does not jump under a thread that polls it, until that has used half of the run's limit on steps.
  const bool has_steps_to_spare =
      conditions().version == FormatVersion::first || outcome.effort - state_.busy_since < conditions().max_steps / 2;
  if ((std::exchange(state_.clock_was_read, false) && has_steps_to_spare) || !has_deadlines() || !is_long_busy())
    return;
  end_timed_waits();
  if (!has_deadlines() || !is_long_busy() || !may_jump_while_busy()) return;
  outcome.was_fast_forwarded = true;
  spend(self, state_.next_deadline - outcome.now);
  jump_to_next_deadline();
}

SimulatedTime Scheduler::longest_reading_time(const Thread& self) const noexcept {
  if (conditions().version == FormatVersion::first) return kLongestReadingTime;
  const SimulatedTime slowest =
      static_cast<std::int64_t>(outcome.effort - state_.last_reading_at) * kSlowestStepUnderATimeout;
  if (self.operation != Operation::clock && self.operation != Operation::yield) return slowest;
  // The thread does nothing but poll the clock. An hour then takes about ten million readings.
  const std::int64_t stretches =
      static_cast<std::int64_t>(std::min<std::uint64_t>((outcome.effort - state_.busy_since) / 200'000, 1000));
  return std::max(slowest, std::min(stretches * stretches * kSlowestStepUnderATimeout,
                                    (state_.next_deadline - outcome.now) / kReadingsToADeadline));
}

void Scheduler::read_clock(Thread& self, Caller caller) noexcept {
  const bool is_fast_forwarded = is_long_busy();
  outcome.was_fast_forwarded |= is_fast_forwarded;
  // The time per reading grows slowly, so a loop that polls the clock overshoots by at most 1/64 of its wait.
  SimulatedTime& time = state_.reading_time;
  time = kReadingTime + (is_fast_forwarded ? std::min(time + time / 64, longest_reading_time(self)) : SimulatedTime{});
  spend(self, time);
  state_.clock_was_read = true;
  state_.last_reading_at = outcome.effort;
  step(self, Operation::clock, 0, caller);
}

}  // namespace ringside::hunt
