#include "hunt/runtime/waits.hpp"

#include <utility>

#include "hunt/runtime/parking.hpp"
#include "hunt/runtime/scheduler.hpp"
#include "hunt/runtime/timers.hpp"
#include "hunt/runtime/verdict.hpp"

namespace ringside::hunt {
namespace {

using namespace std::chrono_literals;

/// The same in every mapping of a shared page.
std::uintptr_t place_in_page(const volatile void* object) noexcept { return address_of(object) % 4096; }

std::uint16_t& waiters_on(const volatile void* object) noexcept {
  return run().waiters[place_in_page(object) / 4 % run().waiters.size()];
}

void ask_the_kernel() noexcept {
  Run& state = run();
  state.kernel_changed = false;
  const bool signal_sent = std::exchange(state.signal_sent, false);
  if (state.polled == 0 && !signal_sent) return;
  for_each_thread([&](Thread& thread) {
    if (!is_blocked(thread) || (thread.wait.is_over == nullptr && !signal_sent)) return;
    const bool can_ask_here = thread.process == own_process && !signal_sent;
    if (can_ask_here ? thread.wait.is_over(thread.wait.context) : ask(thread, Command::probe))
      end_wait(thread, Woken::perhaps);
  });
}

/// Also makes `next_deadline` exact.
void end_timed_waits() noexcept {
  Run& state = run();
  state.next_deadline = kNever;
  for (std::uint32_t process = 0; process < state.process_slots_used; ++process) {
    if (state.processes[process].id == 0) continue;
    if (state.processes[process].next_timer <= now()) {
      if (process == own_process) {
        fire_due_timers();
      } else {
        ask(*find_thread([&](const Thread& thread) { return thread.process == process; }), Command::probe);
      }
    }
    state.next_deadline = std::min(state.next_deadline, state.processes[process].next_timer);
  }
  for_each_thread([&](Thread& thread) {
    if (!is_blocked(thread)) return;
    if (thread.wait.deadline > now()) {
      state.next_deadline = std::min(state.next_deadline, thread.wait.deadline);
      return;
    }
    end_wait(thread, Woken::timed_out);
    state.busy_since = outcome().effort;
  });
}

void jump_to_next_deadline() noexcept {
  outcome().now = run().next_deadline;
  outcome().effort += kSwitchEffort;
  outcome().waiting_effort += 2 * kSwitchEffort;
  run().busy_since = outcome().effort;
  end_due_waits();
}

/// The kernel may hold a packet back for a while, and a peer outside the run answers in real time.
std::chrono::nanoseconds real_time_to_allow() noexcept {
  Run& state = run();
  if (state.polled == 0) return {};
  const bool is_last_chance = state.next_deadline == kNever;
  if (outcome().has_outside_peer)
    return std::min<SimulatedTime>(is_last_chance ? kNever : state.next_deadline - now(), 2s);
  if (is_last_chance && state.delivers_late) return 250ms;
  return std::exchange(state.delivery_time, {});
}

}  // namespace

void begin_wait(Thread& thread, const Wait& wait) noexcept {
  Run& state = run();
  thread.wait = wait;
  thread.state = Thread::State::blocked;
  thread.blocked_at = ++state.blocks;
  --state.runnable;
  if (wait.object != nullptr) ++waiters_on(wait.object);
  if (wait.is_over != nullptr) ++state.polled;
  state.next_deadline = std::min(state.next_deadline, wait.deadline);
  // The new mask may open a signal that is pending already.
  if (wait.mask != nullptr || wait.awaited_signals != 0) state.kernel_changed = state.signal_sent = true;
}

void end_wait(Thread& thread, Woken woken) noexcept {
  thread.state = Thread::State::runnable;
  thread.woken = woken;
  thread.picked_at = outcome().effort;
  ++run().runnable;
  if (thread.wait.object != nullptr) --waiters_on(thread.wait.object);
  if (thread.wait.is_over != nullptr) --run().polled;
}

int wake(const volatile void* object, int count, Thread* chooser, std::uint32_t bitset) noexcept {
  if (waiters_on(object) == 0) return 0;
  static constinit List<Thread*, kMaxThreads> waiters{};
  waiters.size = 0;
  for_each_thread([&](Thread& thread) {
    const Wait& wait = thread.wait;
    if (!is_blocked(thread) || wait.object == nullptr || (wait.bitset & bitset) == 0) return;
    if (thread.process == own_process) {
      if (wait.object == object) waiters.push(&thread);
    } else if (wait.is_shared && place_in_page(wait.object) == place_in_page(object)) {
      end_wait(thread, Woken::perhaps);
    }
  });
  std::span<Thread*> woken = waiters.all();
  if (std::cmp_less(count, woken.size())) {
    std::ranges::sort(woken, {}, &Thread::blocked_at);
    const bool is_a_choice = chooser != nullptr && count == 1;
    woken = woken.subspan(is_a_choice ? choose(*chooser, waiters.size, 2) : 0, static_cast<std::size_t>(count));
  }
  for (Thread* const thread : woken) end_wait(*thread, Woken::notified);
  return static_cast<int>(woken.size());
}

void wake_robust_waiters() noexcept {
  if (!run().has_robust_mutexes) return;
  for_each_thread([](Thread& thread) {
    if (is_blocked(thread) && thread.operation == Operation::lock) end_wait(thread, Woken::perhaps);
  });
}

void end_due_waits() noexcept {
  if (now() >= run().next_deadline) end_timed_waits();
  if (run().kernel_changed) ask_the_kernel();
}

void await_a_runnable_thread() noexcept {
  Run& state = run();
  while (state.runnable == 0) {
    end_timed_waits();
    ask_the_kernel();
    if (state.runnable != 0) return;
    for (std::chrono::nanoseconds left = real_time_to_allow(); left > 0ns && state.runnable == 0; left -= 500us) {
      sleep_really(500us);
      state.heartbeat.fetch_add(1, std::memory_order_relaxed);
      ask_the_kernel();
    }
    if (state.runnable != 0) return;
    if (state.next_deadline == kNever) end_with_stuck_threads(Verdict::deadlock);
    if (outcome().effort > conditions().max_steps) end_with_stuck_threads(Verdict::hang);
    jump_to_next_deadline();
  }
}

bool may_delay_until(SimulatedTime deadline) noexcept {
  return deadline != kNever && deadline - now() <= conditions().max_delay - outcome().delay;
}

Thread* short_sleeper() noexcept {
  if (!may_delay_until(run().next_deadline)) return nullptr;
  Thread* earliest = nullptr;
  for_each_thread([&](Thread& thread) {
    if (is_blocked(thread) && (earliest == nullptr || thread.wait.deadline < earliest->wait.deadline))
      earliest = &thread;
  });
  return earliest != nullptr && may_delay_until(earliest->wait.deadline) ? earliest : nullptr;
}

void delay_others_until(SimulatedTime deadline) noexcept {
  outcome().delay += deadline - now();
  outcome().now = deadline;
  end_due_waits();
}

bool is_long_busy() noexcept { return outcome().effort - run().busy_since >= conditions().hurry_after; }

void hurry_if_long_busy() noexcept {
  if (run().next_deadline == kNever || !is_long_busy()) return;
  end_timed_waits();
  if (run().next_deadline == kNever || !is_long_busy()) return;
  outcome().was_hurried = true;
  jump_to_next_deadline();
}

}  // namespace ringside::hunt
