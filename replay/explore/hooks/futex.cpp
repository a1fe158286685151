// As in the kernel, the queue is locked while a wait compares the value, so a wake cannot come between the comparison
// and the sleep.
#include "explore/hooks/futex.hpp"

#include <cerrno>

#include "explore/hooks/hook.hpp"

namespace ringside::explorer {
namespace {

/// A bit for each thread.
using Sleepers = std::uint32_t;

Sleepers lock_queue(Thread& thread, Address queue, Address caller) {
  return static_cast<Sleepers>(perform(thread, on_model_word(queue, Action::futex_enter, Order::acquire, caller)).seen);
}

void unlock_queue(Thread& thread, Address queue, Sleepers sleepers, Address caller) {
  perform(thread, on_model_word(queue, Action::futex_leave, Order::release, caller, sleepers));
}

Sleepers matching(Sleepers sleepers, std::uint32_t bitset) {
  const InsideExplorer inside;
  for (const Thread* const other : Runtime::current().threads().started()) {
    if ((other->futex_bitset & bitset) == 0) sleepers &= ~(1U << other->number);
  }
  return sleepers;
}

/// Chooses any `count` of the candidates. They are picked in ascending order, so that each subset comes up once.
Sleepers choose_some(Thread& thread, Sleepers candidates, int count, Address caller) {
  Sleepers chosen = 0;
  for (; count != 0 && __builtin_popcount(candidates) > count; --count) {
    for (int skipped =
             choose_variant(thread, __builtin_popcount(candidates) - count + 1, caller, Action::choose_sleeper);
         skipped != 0; --skipped)
      candidates &= candidates - 1;
    chosen |= candidates & -candidates;
    candidates &= candidates - 1;
  }
  return count == 0 ? chosen : chosen | candidates;
}

}  // namespace

long futex_wait(Thread& thread, const FutexWait& wait, Address caller) {
  const Sleepers own_bit = 1U << thread.number;
  thread.futex_bitset = wait.bitset;
  const Sleepers sleepers = lock_queue(thread, wait.queue, caller);
  const bool sleeps = perform(thread, wait.load).seen == wait.expected;
  unlock_queue(thread, wait.queue, sleeps ? sleepers | own_bit : sleepers, caller);
  if (!sleeps) return -EAGAIN;

  Operation waking = on_model_word(wait.queue, Action::sleep, Order::acquire, caller, own_bit);
  waking.failure_order = Order::acquire;
  if (times_out_last(thread, wait.timeout, wait.is_absolute) &&
      !perform_until(thread, waking, *wait.timeout, wait.is_absolute).timed_out)
    return 0;
  if (wait.timeout != nullptr) waking.action = Action::time_out;
  if (!perform(thread, waking).wrote || wait.timeout == nullptr) return 0;
  (wait.is_absolute ? pass_deadline : pass_time)(thread, *wait.timeout);
  return -ETIMEDOUT;
}

long futex_wake(Thread& thread, Address queue, int count, std::uint32_t bitset, Address caller) {
  // The kernel wakes one even for a count of 0.
  if (count < 1) count = 1;
  if ((bitset == kAnyBits && (count == 1 || count >= kMaxThreads)) || replays_version_below(2)) {
    const Action action = count == 1 ? Action::notify_one : Action::notify_all;
    const int sleepers = __builtin_popcount(
        static_cast<Sleepers>(perform(thread, on_model_word(queue, action, Order::release, caller)).seen));
    return sleepers < count ? sleepers : count;
  }
  const Sleepers sleepers = lock_queue(thread, queue, caller);
  const Sleepers woken = choose_some(thread, matching(sleepers, bitset), count, caller);
  unlock_queue(thread, queue, sleepers & ~woken, caller);
  return __builtin_popcount(woken);
}

}  // namespace ringside::explorer
