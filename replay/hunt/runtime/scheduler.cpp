#include "hunt/runtime/scheduler.hpp"

#include <utility>

#include "hunt/runtime/coverage.hpp"
#include "hunt/runtime/following.hpp"
#include "hunt/runtime/notes.hpp"
#include "hunt/runtime/parking.hpp"
#include "hunt/runtime/signals.hpp"
#include "hunt/runtime/steering.hpp"
#include "hunt/runtime/verdict.hpp"
#include "hunt/runtime/waits.hpp"

namespace ringside::hunt {
namespace {

/// Time passes as threads work, so that a busy thread does not keep a sleeper asleep.
constexpr SimulatedTime kStepTime{25};
constexpr SimulatedTime kYieldTime{1000};
constexpr SimulatedTime kReadingTime{25};
constexpr SimulatedTime kLongestReadingTime{100'000'000};
constexpr std::uint64_t kStepsBetweenChores = 256;

bool is_searching() noexcept { return region->orders.plan.has_value(); }

void enter_scheduler(Thread& self) noexcept {
  self.is_inside = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  run().heartbeat.store(run().heartbeat.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

void end_turn(Ending ending) noexcept {
  Turn& turn = run().turn;
  turn.ending = ending;
  if (!region->findings.turns.push(turn)) give_up("makes more context switches than a schedule can hold");
  outcome().effort += kSwitchEffort;
}

void begin_turn(Thread& next) noexcept {
  run().turn = {next.number, next.steps, next.operation, Ending::last, is_blocked(next)};
  run().turn_began = outcome().steps;
  if (is_blocked(next)) delay_others_until(next.wait.deadline);
}

void switch_to(Thread& self, Thread& next, Ending ending) noexcept {
  if (region->orders.tracing.is_on) note_turn_end(ending);
  end_turn(ending);
  begin_turn(next);
  if (&next != &self) hand_over_and_park(self, next);
}

Thread& pick_after(Ending ending) noexcept { return is_searching() ? steer_after_turn() : follow_after_turn(ending); }

[[gnu::noinline]] void do_chores() noexcept {
  if (outcome().effort > conditions().max_steps) end_with_stuck_threads(Verdict::hang);
  if (outcome().steps >= run().next_chores) {
    run().next_chores = outcome().steps + kStepsBetweenChores;
    // Calls that the runtime does not see, such as fflush, change the kernel's state too.
    run().kernel_changed = true;
    if (!std::exchange(run().clock_was_read, false)) hurry_if_long_busy();
  }
  end_due_waits();
}

}  // namespace

constinit Region* region = nullptr;
constinit std::uint32_t own_process = 0;
constinit thread_local Thread* own_thread = nullptr;

void leave_scheduler(Thread& self) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  self.is_inside = false;
  if (self.has_signals_blocked) {
    self.has_signals_blocked = false;
    change_signal_mask(SIG_SETMASK, self.own_mask);
  }
}

void step(Thread& self, Operation operation, const volatile void* object, Caller caller, bool gives_way) {
  enter_scheduler(self);
  Run& state = run();
  Outcome& totals = outcome();
  ++totals.steps;
  ++totals.effort;
  totals.now += operation == Operation::yield ? kYieldTime : kStepTime;
  if (gives_way && state.runnable == 1) {
    totals.effort += kSwitchEffort;
    totals.waiting_effort += kSwitchEffort;
  }
  state.turn.until = ++self.steps;
  state.turn.operation = self.operation = operation;
  self.object = address_of(object);
  if (totals.steps >= state.next_chores || totals.now >= state.next_deadline || state.kernel_changed) do_chores();
  if (region->orders.tracing.is_on) note_step(self);
  Thread& next = is_searching() ? steer_at_step(self, caller, gives_way) : follow_at_step(self, gives_way);
  if (&next != &self) switch_to(self, next, gives_way ? Ending::yields : Ending::preempted);
  if (const Access access = traits_of(operation).access; access != Access::none) record_use(self, access);
  leave_scheduler(self);
}

void read_clock(Thread& self, Caller caller) {
  const bool is_hurried = is_long_busy();
  outcome().was_hurried |= is_hurried;
  // A loop that waits for the clock overshoots by about one part in 64, however long it waits.
  SimulatedTime& time = run().reading_time;
  time = kReadingTime + (is_hurried ? std::min(time + time / 64, kLongestReadingTime) : SimulatedTime{});
  outcome().now += time;
  run().clock_was_read = true;
  step(self, Operation::clock, nullptr, caller);
}

Woken block(Thread& self, const Wait& wait) {
  enter_scheduler(self);
  block_signals(self);
  begin_wait(self, wait);
  end_due_waits();
  await_a_runnable_thread();
  // With no one else to choose, its turn goes on. So a lone sleeper adds nothing to the schedule.
  if (run().runnable != 1 || !is_runnable(self)) switch_to(self, pick_after(Ending::blocks), Ending::blocks);
  Woken woken = self.woken;
  if (!std::exchange(self.has_signal, false)) {
    leave_scheduler(self);
    return woken;
  }
  const SignalBits own_mask = self.own_mask;
  if (wait.mask != nullptr) self.own_mask = with_own_signals_open(bits_of(*wait.mask));
  if (woken == Woken::perhaps) woken = effect_of_pending_signals(self.own_mask).value_or(woken);
  leave_scheduler(self);
  if (wait.mask != nullptr) change_signal_mask(SIG_SETMASK, own_mask);
  return woken;
}

std::uint32_t choose(Thread& self, std::uint32_t ways, std::uint32_t odds) noexcept {
  if (ways < 2) return 0;
  Dice& dice = run().steering.dice;
  const std::uint32_t way =
      is_searching() ? (dice.one_in(odds) ? 1 + dice.below(ways - 1) : 0) : std::min(given_choice(self), ways - 1);
  return way != 0 && region->findings.choices.push({self.number, self.steps, way}) ? way : 0;
}

void pass_on_from_the_dead() noexcept {
  run().heartbeat.fetch_add(1, std::memory_order_relaxed);
  run().kernel_changed = true;
  run().busy_since = outcome().effort;
  do_chores();
  await_a_runnable_thread();
  Thread& next = pick_after(Ending::ends);
  end_turn(Ending::ends);
  begin_turn(next);
  hand_over(next);
}

}  // namespace ringside::hunt
