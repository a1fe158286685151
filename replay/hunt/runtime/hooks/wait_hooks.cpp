// Condition variables, semaphores, barriers, and what runs only once.
#include <cxxabi.h>
#include <semaphore.h>

#include <utility>

#include "hunt/runtime/coverage.hpp"
#include "hunt/runtime/hooks/hook.hpp"
#include "interpose/mutex.hpp"

using namespace ringside::hunt;

namespace {

// No thread ever waits on the real condition variable, so the real init and destroy are left as they are.
int wait_on(Thread& self, Caller caller, pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* end) {
  step(self, Operation::wait, condition, caller);
  if (!is_valid(end)) return EINVAL;
  pthread_testcancel();
  if (const int error = release_mutex(self, mutex)) return error;
  const Woken woken = block(self, {.object = condition,
                                   .deadline = deadline_at(end),
                                   .is_shared = ringside::interpose::is_process_shared(mutex),
                                   .is_cancellable = true});
  step(self, Operation::lock, mutex, caller);
  if (const int error = obtain_mutex(self, mutex, kNever)) return error;
  // A cancelled waiter holds the mutex, and has not used up a notification.
  if (woken != Woken::notified) pthread_testcancel();
  return woken == Woken::timed_out ? ETIMEDOUT : 0;
}

int notify(Thread& self, Caller caller, pthread_cond_t* condition, int count) {
  step(self, Operation::notify, condition, caller);
  wake(condition, count, &self);
  proceed(self, caller);
  return 0;
}

int try_taking(Thread& self, sem_t* semaphore) noexcept {
  const int error = errno;
  if (RINGSIDE_REAL(sem_trywait)(semaphore) != 0) return std::exchange(errno, error);
  observe_acquire(self, semaphore);
  record_use(self, Access::writes);
  return 0;
}

int take(Thread& self, Caller caller, sem_t* semaphore, const timespec* end) {
  step(self, Operation::sem_wait, semaphore, caller);
  pthread_testcancel();
  if (!is_valid(end)) return EINVAL;
  int error = 0;
  while ((error = try_taking(self, semaphore)) == EAGAIN) {
    const Woken woken = block_cancellably(self, {.object = semaphore, .deadline = deadline_at(end)});
    if (woken == Woken::timed_out) return ETIMEDOUT;
    if (woken == Woken::interrupted) return EINTR;
  }
  return error;
}

int post(Thread& self, Caller caller, sem_t* semaphore) {
  step(self, Operation::sem_post, semaphore, caller);
  observe_release(self, semaphore);
  const int result = RINGSIDE_REAL(sem_post)(semaphore);
  wake_all(semaphore);
  proceed(self, caller);
  return result;
}

/// How glibc's barrier begins. The real init sets `count`, and the real destroy is content while the others are zero.
struct Barrier {
  unsigned real_arrivals;
  unsigned real_round;
  unsigned count;
  int is_shared;
  unsigned real_departures;
  unsigned arrivals;
  unsigned round;
};
static_assert(sizeof(Barrier) <= sizeof(pthread_barrier_t));

int pass_barrier(Thread& self, Caller caller, Barrier& barrier) {
  step(self, Operation::barrier, &barrier, caller);
  observe_release(self, &barrier);
  if (++barrier.arrivals < barrier.count) {
    // Once it is notified it must not look again, since the barrier may be destroyed by then.
    for (const unsigned round = barrier.round; block(self, {.object = &barrier}) != Woken::notified;) {
      if (barrier.round != round) break;
    }
    return 0;
  }
  barrier.arrivals = 0;
  ++barrier.round;
  for_each_thread([&](Thread& thread) {
    const bool waits_here = is_blocked(thread) && thread.wait.object == &barrier && thread.process == own_process;
    if (waits_here || &thread == &self) observe_acquire(thread, &barrier);
  });
  wake_all(&barrier);
  proceed(self, caller);
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

// glibc's bits in a pthread_once_t.
constexpr int kOnceRunning = 1;
constexpr int kOnceDone = 2;

bool is_not_running(const void* flag) noexcept { return (*static_cast<const volatile int*>(flag) & kOnceRunning) == 0; }

/// A routine follows an earlier one that threw. No hook sees an exception, so that thread releases only now.
int run_routine(Thread& self, pthread_once_t* flag, void (*routine)()) {
  if (self.observer == nullptr) return RINGSIDE_REAL(pthread_once)(flag, routine);
  for_each_thread([&](Thread& thread) {
    if (thread.process == own_process && thread.observer != nullptr && thread.observer->unfinished_once == flag)
      observe_release(thread, flag);
  });
  observe_acquire(self, flag);
  const volatile void* const earlier = std::exchange(self.observer->unfinished_once, flag);
  if (earlier != nullptr) observe_release(self, earlier);
  const int error = RINGSIDE_REAL(pthread_once)(flag, routine);
  self.observer->unfinished_once = earlier;
  return error;
}

int run_once(Thread& self, Caller caller, pthread_once_t* flag, void (*routine)()) {
  if ((*flag & kOnceDone) == 0) step(self, Operation::once, flag, caller);
  // Polled too, since an exception out of the routine resets the flag and passes this hook by.
  while (!is_not_running(flag)) block(self, {.object = flag, .is_over = is_not_running, .context = flag});
  observe_acquire(self, flag);
  if ((*flag & kOnceDone) != 0) return 0;
  const int error = run_routine(self, flag, routine);
  observe_release(self, flag);
  wake_all(flag);
  return error;
}

/// The guard of a static variable. Compiled code reads the first byte, and the rest is the runtime's.
struct Guard {
  std::uint8_t is_done;
  std::uint8_t is_running;
};

void end_initialiser(abi::__guard* word, bool is_done) noexcept {
  Guard& guard = *reinterpret_cast<Guard*>(word);
  Thread* const self = scheduled();
  if (self != nullptr) observe_library_store(*self, &guard.is_done, is_done ? 1 : 0);
  __atomic_store_n(&guard.is_done, is_done, __ATOMIC_RELEASE);  // Pairs with the compiled code's load.
  __atomic_store_n(&guard.is_running, 0, __ATOMIC_RELEASE);     // Pairs with __cxa_guard_acquire.
  if (self != nullptr) wake_all(&guard);
}

}  // namespace

// clang-format off
RINGSIDE_SCHEDULED(int, pthread_cond_wait, (pthread_cond_t* cond, pthread_mutex_t* mutex), (cond, mutex),
                   wait_on(self, caller, cond, mutex, nullptr))
RINGSIDE_SCHEDULED(int, pthread_cond_timedwait, (pthread_cond_t* cond, pthread_mutex_t* mutex, const timespec* end),
                   (cond, mutex, end), wait_on(self, caller, cond, mutex, end))
RINGSIDE_SCHEDULED(int, pthread_cond_clockwait,
                   (pthread_cond_t* cond, pthread_mutex_t* mutex, clockid_t clock, const timespec* end),
                   (cond, mutex, clock, end), wait_on(self, caller, cond, mutex, end))
RINGSIDE_SCHEDULED(int, pthread_cond_signal, (pthread_cond_t* cond) noexcept, (cond), notify(self, caller, cond, 1))
RINGSIDE_SCHEDULED(int, pthread_cond_broadcast, (pthread_cond_t* cond) noexcept, (cond),
                   notify(self, caller, cond, kMaxThreads))

RINGSIDE_SCHEDULED(int, sem_wait, (sem_t* sem), (sem), by_errno(take(self, caller, sem, nullptr)))
RINGSIDE_SCHEDULED(int, sem_timedwait, (sem_t* sem, const timespec* end), (sem, end),
                   by_errno(take(self, caller, sem, end)))
RINGSIDE_SCHEDULED(int, sem_clockwait, (sem_t* sem, clockid_t clock, const timespec* end), (sem, clock, end),
                   by_errno(take(self, caller, sem, end)))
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
  *barrier = {};
  return RINGSIDE_REAL(pthread_barrier_init)(barrier, attributes, count);
}

// A ThreadSanitizer build names these with no version, and would get glibc's oldest without a hook.
RINGSIDE_HOOK int pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t* attributes) noexcept {
  return RINGSIDE_REAL(pthread_cond_init)(condition, attributes);
}

RINGSIDE_HOOK int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  return RINGSIDE_REAL(pthread_cond_destroy)(condition);
}

// Done here and not passed on, since the C++ library may not be loaded until later.
RINGSIDE_HOOK int __cxa_guard_acquire(abi::__guard* word) {
  Guard& guard = *reinterpret_cast<Guard*>(word);
  Thread* const self = scheduled();
  if (self != nullptr) step(*self, Operation::once, &guard, RINGSIDE_CALLER);
  while (__atomic_exchange_n(&guard.is_running, 1, __ATOMIC_ACQUIRE) != 0) {
    if (self != nullptr) block(*self, {.object = &guard, .is_shared = false});
  }
  if (self != nullptr) observe_acquire(*self, &guard.is_done);
  if (guard.is_done == 0) return 1;
  __atomic_store_n(&guard.is_running, 0, __ATOMIC_RELEASE);
  return 0;
}

RINGSIDE_HOOK void __cxa_guard_release(abi::__guard* word) noexcept { end_initialiser(word, true); }
RINGSIDE_HOOK void __cxa_guard_abort(abi::__guard* word) noexcept { end_initialiser(word, false); }
