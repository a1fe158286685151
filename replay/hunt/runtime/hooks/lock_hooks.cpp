// Mutexes, reader-writer locks and spin locks.
#include "hunt/runtime/coverage.hpp"
#include "hunt/runtime/hooks/hook.hpp"
#include "interpose/mutex.hpp"

using namespace ringside::hunt;

namespace {

/// What readers release to, and only writers acquire from: one reader's unlock does not order the next reader.
const volatile void* readers_side(pthread_rwlock_t* lock) noexcept { return &lock->__data.__writers; }

bool was_obtained(int result) noexcept { return result == 0 || result == EOWNERDEAD; }

int try_mutex(Thread& self, pthread_mutex_t* mutex) noexcept {
  const int result = RINGSIDE_REAL(pthread_mutex_trylock)(mutex);
  if (!was_obtained(result)) return result;
  observe_acquire(self, mutex);
  record_use(self, Access::writes);
  return result;
}

int try_spin_lock(Thread& self, pthread_spinlock_t* lock) noexcept {
  if (RINGSIDE_REAL(pthread_spin_trylock)(lock) != 0) return EBUSY;
  observe_acquire(self, lock);
  record_use(self, Access::writes);
  return 0;
}

int try_writing(Thread& self, pthread_rwlock_t* lock) noexcept {
  if (const int error = RINGSIDE_REAL(pthread_rwlock_trywrlock)(lock)) return error;
  observe_acquire(self, lock);
  observe_acquire(self, readers_side(lock));
  record_use(self, Access::writes);
  return 0;
}

int try_reading(Thread& self, pthread_rwlock_t* lock) noexcept {
  // The real lock does not know of the writers that wait in the scheduler.
  const auto waits_to_write = [&](const Thread& other) {
    return is_blocked(other) && other.wait.object == lock && other.operation == Operation::lock;
  };
  if (lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP && find_thread(waits_to_write) != nullptr)
    return EBUSY;
  if (const int error = RINGSIDE_REAL(pthread_rwlock_tryrdlock)(lock)) return error;
  observe_acquire(self, lock);
  record_use(self, Access::reads);
  return 0;
}

template <typename Lock>
int obtain(Thread& self, Lock* lock, int (*try_once)(Thread&, Lock*), const int* owner, SimulatedTime deadline) {
  int result = 0;
  while ((result = try_once(self, lock)) == EBUSY) {
    if (deadline <= now()) {
      wake_all(lock);  // Readers may have waited behind this writer.
      return ETIMEDOUT;
    }
    block(self, {.object = lock, .deadline = deadline, .owner = owner});
  }
  return result;
}

template <typename Lock>
int try_lock(Thread& self, Caller caller, Lock* lock, int (*try_once)(Thread&, Lock*)) {
  // After a few failures in a row, the thread is spinning on it.
  step(self, Operation::try_lock, lock, caller, self.failed_tries >= 4);
  const int result = try_once(self, lock);
  self.failed_tries = result == EBUSY ? self.failed_tries % 4 + 1 : 0;
  return result;
}

template <typename Lock>
int unlock(Thread& self, Caller caller, Lock* lock, int (*release)(Thread&, Lock*)) {
  step(self, Operation::unlock, lock, caller);
  const int result = release(self, lock);
  proceed(self, caller);
  return result;
}

int lock_mutex(Thread& self, Caller caller, pthread_mutex_t* mutex, const timespec* end) {
  step(self, Operation::lock, mutex, caller);
  if (!is_valid(end)) return try_mutex(self, mutex) == 0 ? 0 : EINVAL;
  return obtain_mutex(self, mutex, deadline_at(end));
}

int lock_rwlock(Thread& self, Caller caller, pthread_rwlock_t* lock, Operation operation, const timespec* end) {
  step(self, operation, lock, caller);
  if (!is_valid(end)) return EINVAL;
  if (lock->__data.__cur_writer == self.id) return EDEADLK;
  return obtain(self, lock, operation == Operation::lock ? try_writing : try_reading, &lock->__data.__cur_writer,
                deadline_at(end));
}

int release_rwlock(Thread& self, pthread_rwlock_t* lock) noexcept {
  observe_release(self, lock->__data.__cur_writer == self.id ? lock : readers_side(lock));
  wake_all(lock);
  return RINGSIDE_REAL(pthread_rwlock_unlock)(lock);
}

int lock_spin_lock(Thread& self, Caller caller, pthread_spinlock_t* lock) {
  step(self, Operation::lock, lock, caller);
  return obtain(self, lock, try_spin_lock, nullptr, kNever);
}

int release_spin_lock(Thread& self, pthread_spinlock_t* lock) noexcept {
  observe_release(self, lock);
  wake_all(lock);
  return RINGSIDE_REAL(pthread_spin_unlock)(lock);
}

}  // namespace

int ringside::hunt::obtain_mutex(Thread& self, pthread_mutex_t* mutex, SimulatedTime deadline) {
  if (mutex->__data.__owner == self.id && interpose::type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK) return EDEADLK;
  if (interpose::is_robust(mutex)) run().has_robust_mutexes = true;
  return obtain(self, mutex, try_mutex, &mutex->__data.__owner, deadline);
}

int ringside::hunt::release_mutex(Thread& self, pthread_mutex_t* mutex) noexcept {
  observe_release(self, mutex);
  wake_all(mutex);
  return RINGSIDE_REAL(pthread_mutex_unlock)(mutex);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_LOCK_HOOKS(Lock, blocking, timed, clocked, model, ...)                                              \
  RINGSIDE_SCHEDULED(int, blocking, (Lock * lock) noexcept, (lock), model(self, caller, __VA_ARGS__, nullptr))       \
  RINGSIDE_SCHEDULED(int, timed, (Lock * lock, const timespec* end) noexcept, (lock, end),                           \
                     model(self, caller, __VA_ARGS__, end))                                                          \
  RINGSIDE_SCHEDULED(int, clocked, (Lock * lock, clockid_t clock, const timespec* end) noexcept, (lock, clock, end), \
                     model(self, caller, __VA_ARGS__, end))
#define RINGSIDE_LOCK_HOOK(Lock, name, model, ...) \
  RINGSIDE_SCHEDULED(int, name, (Lock * lock) noexcept, (lock), model(self, caller, __VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
RINGSIDE_LOCK_HOOKS(pthread_mutex_t, pthread_mutex_lock, pthread_mutex_timedlock, pthread_mutex_clocklock,
                    lock_mutex, lock)
RINGSIDE_LOCK_HOOK(pthread_mutex_t, pthread_mutex_trylock, try_lock, lock, try_mutex)
RINGSIDE_LOCK_HOOK(pthread_mutex_t, pthread_mutex_unlock, unlock, lock, release_mutex)

RINGSIDE_LOCK_HOOKS(pthread_rwlock_t, pthread_rwlock_wrlock, pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock,
                    lock_rwlock, lock, Operation::lock)
RINGSIDE_LOCK_HOOKS(pthread_rwlock_t, pthread_rwlock_rdlock, pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock,
                    lock_rwlock, lock, Operation::lock_shared)
RINGSIDE_LOCK_HOOK(pthread_rwlock_t, pthread_rwlock_trywrlock, try_lock, lock, try_writing)
RINGSIDE_LOCK_HOOK(pthread_rwlock_t, pthread_rwlock_tryrdlock, try_lock, lock, try_reading)
RINGSIDE_LOCK_HOOK(pthread_rwlock_t, pthread_rwlock_unlock, unlock, lock, release_rwlock)

RINGSIDE_LOCK_HOOK(pthread_spinlock_t, pthread_spin_lock, lock_spin_lock, lock)
RINGSIDE_LOCK_HOOK(pthread_spinlock_t, pthread_spin_trylock, try_lock, lock, try_spin_lock)
RINGSIDE_LOCK_HOOK(pthread_spinlock_t, pthread_spin_unlock, unlock, lock, release_spin_lock)
// clang-format on
