#include "hunt/runtime/linux/futexes.hpp"

#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/lock_cycles.hpp"
#include "hunt/runtime/linux/mappings.hpp"
#include "hunt/runtime/linux/verdict.hpp"

namespace ringside::hunt {
namespace {

using interpose::FutexCall;

SimulatedTime deadline_of(const FutexCall& futex) noexcept {
  return futex.is_absolute ? deadline_at(futex.clock, futex.timeout) : deadline_in(futex.timeout);
}

long wait_on_futex(Call& call, const FutexCall& futex) {
  if (const long error = check_time(futex.timeout)) return error;
  if (futex.bitset == 0 || address_of(futex.word) % sizeof *futex.word != 0) return -EINVAL;
  if (!can_read(futex.word)) return -EFAULT;
  Task& self = *current;
  // The kernel wakes the waiter of a robust lock when the owner dies.
  const Wait wait{
      .object = futex.word,
      .deadline = deadline_of(futex),
      .bitset = futex.bitset,
      .is_shared = futex.is_shared,
      .is_robust = futex.is_shared && (futex.value & FUTEX_WAITERS) != 0 && (futex.value & FUTEX_OWNER_DIED) == 0};
  for (;;) {
    if (__atomic_load_n(futex.word, __ATOMIC_RELAXED) != futex.value) return -EAGAIN;
    // The C library's own waits, which arrive by a trap, all recheck their word,
    // so a spurious wake-up would test nothing.
    // Linux wakes a waiter for no reason only through a late wake for an earlier object at the same address, and a
    // mapped file has had none.
    const bool may_wake_spuriously = call.context == nullptr && !is_in_mapped_file(address_of(futex.word));
    if (may_wake_spuriously && scheduler->inject(self, Fault::Kind::spurious_wake_up) != 0) return 0;
    if (self.awaited_thread != 0) look_for_cycle(self, wait);
    if (const long error = call.wait(wait, futex.timeout == nullptr ? OnSignal::may_restart : OnSignal::fails))
      return error;
    if (!call.has_blocked()) continue;
    if (self.woken == Woken::timed_out) return -ETIMEDOUT;
    if (self.woken == Woken::notified || self.deferred_signals == 0) return 0;
  }
}

/// For a priority-inheritance futex. The kernel keeps the owner in the word, so a real trylock decides who gets it.
long lock_futex(Call& call, const FutexCall& futex) {
  if (const long error = check_time(futex.timeout)) return error;
  const SystemCall attempt = call.with(1, FUTEX_TRYLOCK_PI | (futex.is_shared ? 0 : FUTEX_PRIVATE_FLAG));
  const Wait wait{
      .object = futex.word, .deadline = deadline_of(futex), .is_shared = futex.is_shared, .is_robust = true};
  long result = 0;
  while ((result = system_call(attempt)) == -EAGAIN) {
    if (const long error = call.wait(wait, OnSignal::restarts)) return error;
  }
  return result;
}

/// The real call finds no waiters, but checks the arguments and does any other work.
long wake_futex(Call& call, const FutexCall& futex) {
  if (const long result = call.pass(); result < 0) return result;
  Task& self = *current;
  const int* const other_word = call.pointer<int>(4);
  switch (futex.command) {
    case FUTEX_UNLOCK_PI: return scheduler->wake(self, {futex.word}), 0;
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE: {
      const int woken = scheduler->wake(self, {futex.word, futex.value});
      return woken + scheduler->requeue(self, futex.word, other_word, call.integer(3));
    }
    case FUTEX_WAKE_OP: {
      // The second word's waiters are woken whether or not the condition held,
      // since a futex may always wake spuriously.
      const int woken = scheduler->wake(self, {futex.word, std::max(futex.value, 1)});
      return woken + scheduler->wake(self, {other_word, std::max(call.integer(3), 1)});
    }
    default: return scheduler->wake(self, {futex.word, std::max(futex.value, 1), futex.bitset});
  }
}

}  // namespace

long use_futex(Call& call) {
  const FutexCall futex(call);
  if (futex.command == FUTEX_WAIT_REQUEUE_PI || futex.command == FUTEX_CMP_REQUEUE_PI)
    give_up("requeues a waiter to a futex with priority inheritance");
  const bool waits = futex.kind == FutexCall::Kind::wait || futex.takes_ownership();
  call.step(waits ? Operation::futex_wait : Operation::futex_wake, address_of(futex.word));
  observe_system_call(*current);
  const long result = !waits                    ? wake_futex(call, futex)
                      : futex.takes_ownership() ? lock_futex(call, futex)
                                                : wait_on_futex(call, futex);
  waits ? observe_system_call(*current) : call.proceed();
  return result;
}

long order_all_threads(Call& call) {
  observe_barrier_on_all_threads(*current);
  return call.pass();
}

}  // namespace ringside::hunt
