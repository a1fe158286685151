// Blocked threads, what wakes them, and the jumps of the clock.
#include <utility>

#include "hunt/runtime/scheduler/scheduler.hpp"

namespace ringside::hunt {
namespace {

/// The offset is the same in every process's mapping of a shared page.
std::uintptr_t offset_in_page(const volatile void* object) noexcept {
  return address_of(object) % interpose::kPageBytes;
}

}  // namespace

std::uint16_t& Scheduler::waiters_on(const volatile void* object) noexcept {
  return state_.waiters[offset_in_page(object) / 4 % state_.waiters.size()];
}

void Scheduler::begin_wait(Thread& thread, const Wait& wait) noexcept {
  set_runnable(thread, false);
  thread.is_blocked = true;
  thread.wait = wait;
  thread.wakes_at = std::max(wait.deadline, outcome.now);
  thread.blocked_at = ++state_.blocks;
  if (wait.object != nullptr) ++waiters_on(wait.object);
  if (wait.is_over != nullptr) ++state_.polled_waits;
  expect_deadline(wait.deadline);
}

void Scheduler::end_wait(Thread& thread, Woken woken) noexcept {
  set_runnable(thread, true);
  thread.is_blocked = false;
  thread.woken = woken;
  thread.wakes_at = kNever;
  if (thread.wait.object != nullptr) --waiters_on(thread.wait.object);
  if (thread.wait.is_over != nullptr) --state_.polled_waits;
}

int Scheduler::wake(Thread& self, const Wake& request) noexcept {
  if (waiters_on(request.object) == 0) return 0;
  static constinit List<Thread*, kMaxThreads> waiters{};
  waiters.size = 0;
  int elsewhere = 0;
  roster.for_each<Thread>([&](Thread& thread) {
    const Wait& wait = thread.wait;
    if (!thread.is_blocked || wait.object == nullptr || (wait.bitset & request.bitset) == 0) return;
    if (thread.address_space == self.address_space) {
      if (wait.object == request.object) waiters.push(&thread);
    } else if (wait.is_shared && offset_in_page(wait.object) == offset_in_page(request.object)) {
      end_wait(thread, Woken::perhaps);
      ++elsewhere;
    }
  });
  std::span<Thread*> woken = waiters.all();
  if (std::cmp_less(request.count, woken.size())) {
    std::ranges::sort(woken, {}, &Thread::blocked_at);
    const std::uint32_t skipped = request.count == 1 ? choose(self, Strategy::Question::which_waiter, waiters.size) : 0;
    woken = woken.subspan(skipped, static_cast<std::size_t>(request.count));
  }
  for (Thread* const thread : woken) end_wait(*thread, Woken::notified);
  // A loop that yields while it holds a lock would take the lock again before any waiter ran, every time. The
  // period varies, since waiters are woken in turn and a fixed one could skip the same waiter for ever.
  constexpr std::uint32_t kYieldsBeforeAHandOver = 64;
  const bool is_hand_over_due =
      self.yields >= kYieldsBeforeAHandOver && scramble(self.steps, raw(self.number)) % 8 == 0;
  if (is_hand_over_due && !woken.empty() && conditions().version != FormatVersion::first) {
    self.yields = 0;
    self.must_give_way = true;
  }
  return std::min(static_cast<int>(woken.size()) + elsewhere, request.count);
}

int Scheduler::requeue(const Thread& self, const volatile void* from, const volatile void* to, int count) noexcept {
  int moved = 0;
  roster.for_each<Thread>([&](Thread& thread) {
    if (moved == count || !thread.is_blocked || thread.wait.object != from ||
        thread.address_space != self.address_space)
      return;
    --waiters_on(from);
    ++waiters_on(thread.wait.object = to);
    ++moved;
  });
  return moved;
}

/// Also makes `next_deadline` exact.
void Scheduler::end_timed_waits() noexcept {
  state_.next_deadline = state_.next_timer = host.fire_timers();
  roster.for_each<Thread>([&](Thread& thread) {
    if (thread.wakes_at > outcome.now) return expect_deadline(thread.wakes_at);
    end_wait(thread, Woken::timed_out);
    end_busy_stretch();
  });
}

void Scheduler::end_due_waits() noexcept {
  if (outcome.now >= state_.next_deadline) end_timed_waits();
  while (std::exchange(state_.is_poll_due, false)) host.poll_waits();
}

/// On a loaded machine a short timer may fire before the next step. No thread sleeps on the timer, so the schedule
/// cannot record that as a turn, and records it as a Choice.
void Scheduler::consider_delay_past_timer(Thread& self) noexcept {
  const Operation operation = self.operation;
  const bool chooses_a_store =
      operation == Operation::load || (conditions().version != FormatVersion::first && !self.breakpoint &&
                                       (operation == Operation::store || operation == Operation::update));
  const bool has_a_choice_of_its_own =
      chooses_a_store || operation == Operation::notify || operation == Operation::futex_wake;
  if (has_a_choice_of_its_own || state_.next_timer <= outcome.now || !may_delay_until(region, state_.next_timer) ||
      choose(self, Strategy::Question::is_delayed_past_a_timer, 2) == 0)
    return;
  outcome.delay += state_.next_timer - outcome.now;
  outcome.now = state_.next_timer;
}

void Scheduler::jump_to_next_deadline() noexcept {
  outcome.now = std::max(outcome.now, state_.next_deadline);
  outcome.effort += kSwitchEffort;
  outcome.waiting_effort += 2 * kSwitchEffort;
  end_busy_stretch();
  end_due_waits();
}

void Scheduler::await_a_runnable_thread() noexcept {
  while (roster.runnable == 0) {
    end_timed_waits();
    poll_soon();
    end_due_waits();
    if (roster.runnable == 0) host.await_deliveries(has_deadlines() ? state_.next_deadline - outcome.now : kNever);
    if (roster.runnable != 0) return;
    if (!has_deadlines()) host.end_run(Verdict::deadlock);
    if (outcome.effort > conditions().max_steps) host.end_run(Verdict::hang);
    jump_to_next_deadline();
  }
}

}  // namespace ringside::hunt
