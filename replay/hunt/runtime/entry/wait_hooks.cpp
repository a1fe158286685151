// Condition variables, semaphores, barriers, and one-time initialisation.
#include <cxxabi.h>
#include <semaphore.h>

#include <utility>

#include "hunt/runtime/entry/plain_access.hpp"
#include "interpose/glibc.hpp"

using namespace ringside::hunt;
using ringside::interpose::Barrier;
using ringside::interpose::clock_of;
using ringside::interpose::kOnceDone;
using ringside::interpose::kOnceRunning;

namespace {

// No thread ever waits on the real condition variable, so the real init and destroy still work.
int wait_on(Task& self, Caller caller, pthread_cond_t* condition, pthread_mutex_t* mutex, TimeLimit limit) {
  step(self, Operation::wait, condition, caller);
  check_use_of(self, condition, caller);
  if (!limit.is_valid()) return EINVAL;
  act_on_cancellation(self);
  if (const int error = release_mutex(self, mutex)) return error;
  const bool wakes_spuriously =
      limit.deadline() > scheduler->now() && scheduler->inject(self, Fault::Kind::spurious_wake_up) != 0;
  const Woken woken = wakes_spuriously ? Woken::perhaps
                                       : block(self, {.object = condition,
                                                      .deadline = limit.deadline(),
                                                      .is_shared = ringside::interpose::is_process_shared(condition),
                                                      .is_cancellable = true});
  step(self, Operation::lock, mutex, caller);
  if (const int error = obtain_mutex(self, mutex, kNever)) return error;
  // A cancelled waiter holds the mutex, and has not used up a notification.
  if (woken != Woken::notified) act_on_cancellation(self);
  return woken == Woken::timed_out ? ETIMEDOUT : 0;
}

int notify(Task& self, Caller caller, pthread_cond_t* condition, int count) {
  step(self, Operation::notify, condition, caller);
  check_use_of(self, condition, caller);
  scheduler->wake(self, {condition, count});
  proceed(self, caller);
  return 0;
}

int try_taking(Task& self, sem_t* semaphore) noexcept {
  const int error = errno;
  if (RINGSIDE_REAL(sem_trywait)(semaphore) != 0) return std::exchange(errno, error);
  observe_acquire(self, semaphore);
  scheduler->coverage.record_use(self, Access::writes);
  return 0;
}

int take(Task& self, Caller caller, sem_t* semaphore, TimeLimit limit) {
  step(self, Operation::sem_wait, semaphore, caller);
  act_on_cancellation(self);
  if (!limit.is_valid()) return EINVAL;
  int error = 0;
  while ((error = try_taking(self, semaphore)) == EAGAIN) {
    if (scheduler->inject(self, Fault::Kind::interruption) != 0) return EINTR;
    const Woken woken = scheduler->block(
        self, {.object = semaphore, .deadline = unless_endless(limit.deadline()), .is_cancellable = true});
    const bool is_interrupted = woken == Woken::perhaps && self.deferred_signals != 0 &&
                                (limit.end != nullptr || !do_deferred_handlers_restart(self));
    act_on_cancellation(self);
    if (woken == Woken::timed_out) return ETIMEDOUT;
    if (is_interrupted) return EINTR;
  }
  return error;
}

int post(Task& self, Caller caller, sem_t* semaphore) {
  step(self, Operation::sem_post, semaphore, caller);
  observe_release(self, semaphore);
  const int result = RINGSIDE_REAL(sem_post)(semaphore);
  wake_all(self, semaphore);
  proceed(self, caller);
  return result;
}

/// The real init sets the count. Only the barrier's spare words change here, so the real destroy still works.
int pass_barrier(Task& self, Caller caller, Barrier& barrier) {
  step(self, Operation::barrier, &barrier, caller);
  check_use_of(self, &barrier, caller);
  observe_release(self, &barrier);
  auto& [arrivals, rounds] = barrier.spare;
  if (++arrivals < barrier.count) {
    // A notified thread must not read the barrier again, since the barrier may have been destroyed by then.
    for (const unsigned round = rounds; block(self, {.object = &barrier}) != Woken::notified;) {
      if (rounds != round) break;
    }
    return 0;
  }
  arrivals = 0;
  ++rounds;
  for_each_task([&](Task& thread) {
    const bool waits_here =
        thread.is_blocked && thread.wait.object == &barrier && thread.address_space == self.address_space;
    if (waits_here || &thread == &self) observe_acquire(thread, &barrier);
  });
  wake_all(self, &barrier);
  proceed(self, caller);
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

/// No hook may see a once-routine end, since the routine may throw, and glibc wakes the waiters itself. So the release
/// by the routine's thread is made here, just before another thread acquires.
void acquire_from_routine(Task& self, const pthread_once_t* flag) noexcept {
  if (self.observer == nullptr) return observe_acquire(self, flag);
  for_each_task([&](Task& thread) {
    if (thread.address_space == self.address_space && thread.observer != nullptr &&
        thread.observer->unfinished_once == flag)
      observe_release(thread, flag);
  });
  observe_acquire(self, flag);
}

int run_once(Task& self, Caller caller, pthread_once_t* flag, void (*routine)()) {
  if ((*flag & kOnceDone) == 0) step(self, Operation::once, flag, caller);
  // After a fork, the thread that ran the routine may be missing. glibc then starts again.
  while ((*flag & kOnceRunning) != 0 && process_of(self).threads > 1) block(self, {.object = flag, .is_shared = false});
  acquire_from_routine(self, flag);
  if ((*flag & kOnceDone) != 0) return 0;
  const volatile void* const earlier =
      self.observer != nullptr ? std::exchange(self.observer->unfinished_once, flag) : nullptr;
  if (earlier != nullptr) observe_release(self, earlier);
  const int error = call_outside(self, [&] { return RINGSIDE_REAL(pthread_once)(flag, routine); });
  if (current->observer != nullptr) current->observer->unfinished_once = earlier;
  observe_release(*current, flag);
  return error;
}

/// The guard of a static variable. Compiled code reads the first byte, and the other bytes are for the runtime to use.
struct Guard {
  std::uint8_t is_done;
  std::uint8_t is_running;
};

void end_initialiser(abi::__guard* word, bool is_done) noexcept {
  Guard& guard = *reinterpret_cast<Guard*>(word);
  Task* const self = scheduled();
  if (self != nullptr) observe_library_store(*self, &guard.is_done, is_done ? 1 : 0);
  __atomic_store_n(&guard.is_done, is_done, __ATOMIC_RELEASE);  // Pairs with the compiled code's load.
  __atomic_store_n(&guard.is_running, 0, __ATOMIC_RELEASE);     // Pairs with __cxa_guard_acquire.
  if (self != nullptr) wake_all(*self, &guard);
}

}  // namespace

// clang-format off
RINGSIDE_SCHEDULED(int, pthread_cond_wait, (pthread_cond_t* cond, pthread_mutex_t* mutex), (cond, mutex),
                   wait_on(self, caller, cond, mutex, {}))
RINGSIDE_SCHEDULED(int, pthread_cond_timedwait, (pthread_cond_t* cond, pthread_mutex_t* mutex, const timespec* end),
                   (cond, mutex, end), wait_on(self, caller, cond, mutex, {end, clock_of(cond)}))
RINGSIDE_SCHEDULED(int, pthread_cond_clockwait,
                   (pthread_cond_t* cond, pthread_mutex_t* mutex, clockid_t clock, const timespec* end),
                   (cond, mutex, clock, end), wait_on(self, caller, cond, mutex, {end, clock}))
RINGSIDE_SCHEDULED(int, pthread_cond_signal, (pthread_cond_t* cond) noexcept, (cond), notify(self, caller, cond, 1))
RINGSIDE_SCHEDULED(int, pthread_cond_broadcast, (pthread_cond_t* cond) noexcept, (cond),
                   notify(self, caller, cond, kMaxThreads))

RINGSIDE_SCHEDULED(int, sem_wait, (sem_t* sem), (sem), by_errno(take(self, caller, sem, {})))
RINGSIDE_SCHEDULED(int, sem_timedwait, (sem_t* sem, const timespec* end), (sem, end),
                   by_errno(take(self, caller, sem, {end})))
RINGSIDE_SCHEDULED(int, sem_clockwait, (sem_t* sem, clockid_t clock, const timespec* end), (sem, clock, end),
                   by_errno(take(self, caller, sem, {end, clock})))
RINGSIDE_SCHEDULED(int, sem_trywait, (sem_t* sem) noexcept, (sem),
                   (step(self, Operation::sem_wait, sem, caller), by_errno(try_taking(self, sem))))
RINGSIDE_SCHEDULED(int, sem_post, (sem_t* sem) noexcept, (sem), post(self, caller, sem))

RINGSIDE_SCHEDULED(int, pthread_barrier_wait, (pthread_barrier_t* barrier) noexcept, (barrier),
                   pass_barrier(self, caller, *reinterpret_cast<Barrier*>(barrier)))
RINGSIDE_SCHEDULED(int, pthread_once, (pthread_once_t* flag, void (*routine)()), (flag, routine),
                   run_once(self, caller, flag, routine))
// clang-format on

RINGSIDE_HOOK int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes,
                                       unsigned count) noexcept {
  access_by_library(barrier, 1, Touch::write, RINGSIDE_CALLER);
  *barrier = {};
  return RINGSIDE_REAL(pthread_barrier_init)(barrier, attributes, count);
}

RINGSIDE_HOOK int pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t* attributes) noexcept {
  access_by_library(condition, 1, Touch::write, RINGSIDE_CALLER);
  return RINGSIDE_REAL(pthread_cond_init)(condition, attributes);
}

RINGSIDE_HOOK int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  access_by_library(condition, 1, Touch::write, RINGSIDE_CALLER);
  return RINGSIDE_REAL(pthread_cond_destroy)(condition);
}

RINGSIDE_HOOK int sem_getvalue(sem_t* semaphore, int* value) noexcept {
  acquire(semaphore);
  return RINGSIDE_REAL(sem_getvalue)(semaphore, value);
}

// Implemented here and not forwarded, since the C++ library may not be loaded until later.
RINGSIDE_HOOK int __cxa_guard_acquire(abi::__guard* word) {
  Guard& guard = *reinterpret_cast<Guard*>(word);
  Task* const self = scheduled();
  if (self != nullptr) set_inside(*self, true), step(*self, Operation::once, &guard, RINGSIDE_CALLER);
  while (__atomic_exchange_n(&guard.is_running, 1, __ATOMIC_ACQUIRE) != 0) {
    if (self != nullptr) block(*self, {.object = &guard, .is_shared = false});
  }
  if (self != nullptr) observe_acquire(*self, &guard.is_done), leave(*self);
  if (guard.is_done == 0) return 1;
  __atomic_store_n(&guard.is_running, 0, __ATOMIC_RELEASE);
  return 0;
}

RINGSIDE_HOOK void __cxa_guard_release(abi::__guard* word) noexcept { end_initialiser(word, true); }
RINGSIDE_HOOK void __cxa_guard_abort(abi::__guard* word) noexcept { end_initialiser(word, false); }
