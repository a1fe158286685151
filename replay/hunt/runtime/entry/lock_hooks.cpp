// Mutexes, reader-writer locks and spin locks.
#include "hunt/runtime/entry/plain_access.hpp"
#include "hunt/runtime/linux/lock_cycles.hpp"
#include "interpose/glibc.hpp"

using namespace ringside::hunt;
using ringside::interpose::owner_field_of;

namespace {

/// The address that readers release to, and only writers acquire from.
/// A reader's unlock does not order the next reader.
const volatile void* readers_side(pthread_rwlock_t* lock) noexcept { return ringside::interpose::spare_word_of(lock); }

bool was_obtained(int result) noexcept { return result == 0 || result == EOWNERDEAD; }

void replace_read_lock(Task& self, const volatile void* old, const volatile void* lock) noexcept {
  if (const auto place = std::ranges::find(self.read_locks, old); place != self.read_locks.end()) *place = lock;
}

int try_mutex(Task& self, pthread_mutex_t* mutex) noexcept {
  const int result = RINGSIDE_REAL(pthread_mutex_trylock)(mutex);
  if (!was_obtained(result)) return result;
  observe_acquire(self, mutex);
  scheduler->coverage.record_use(self, Access::writes);
  return result;
}

int try_spin_lock(Task& self, pthread_spinlock_t* lock) noexcept {
  if (RINGSIDE_REAL(pthread_spin_trylock)(lock) != 0) return EBUSY;
  observe_acquire(self, lock);
  scheduler->coverage.record_use(self, Access::writes);
  return 0;
}

int try_writing(Task& self, pthread_rwlock_t* lock) noexcept {
  if (const int error = RINGSIDE_REAL(pthread_rwlock_trywrlock)(lock)) return error;
  observe_acquire(self, lock);
  observe_acquire(self, readers_side(lock));
  scheduler->coverage.record_use(self, Access::writes);
  return 0;
}

int try_reading(Task& self, pthread_rwlock_t* lock) noexcept {
  // The real lock does not know about writers that wait in the scheduler. A lock that prefers writers would already
  // have been handed to a writer that has been woken. Format 1 let a reader overtake such a writer.
  const auto waits_to_write = [&](const Task& other) {
    return other.awaited_write_lock == lock && (other.is_blocked || !is_first_format());
  };
  if (ringside::interpose::prefers_writers(lock) && find_task(waits_to_write) != nullptr) return EBUSY;
  if (const int error = RINGSIDE_REAL(pthread_rwlock_tryrdlock)(lock)) return error;
  observe_acquire(self, lock);
  replace_read_lock(self, nullptr, lock);
  scheduler->coverage.record_use(self, Access::reads);
  return 0;
}

template <typename Lock>
int obtain(Task& self, Lock* lock, int (*try_once)(Task&, Lock*), Wait wait) {
  wait.object = lock;
  int result = 0;
  while ((result = try_once(self, lock)) == EBUSY) {
    if (wait.deadline <= scheduler->now()) {
      wake_all(self, lock);  // Readers may have waited behind this writer.
      return ETIMEDOUT;
    }
    if (wait.deadline == kNever) look_for_cycle(self, wait);
    block(self, wait);
  }
  return result;
}

template <typename Lock>
int try_lock(Task& self, Caller caller, Lock* lock, int (*try_once)(Task&, Lock*)) {
  // After a few failures in a row, the thread is spinning on the lock.
  step(self, Operation::try_lock, lock, caller, self.failed_tries >= 4);
  check_use_of(self, lock, caller);
  const int result = try_once(self, lock);
  self.failed_tries = result == EBUSY ? self.failed_tries % 4 + 1 : 0;
  return result;
}

template <typename Lock>
int unlock(Task& self, Caller caller, Lock* lock, int (*let_go)(Task&, Lock*)) {
  step(self, Operation::unlock, lock, caller);
  check_use_of(self, lock, caller);
  const int result = let_go(self, lock);
  proceed(self, caller);
  return result;
}

int lock_mutex(Task& self, Caller caller, pthread_mutex_t* mutex, TimeLimit limit) {
  step(self, Operation::lock, mutex, caller);
  check_use_of(self, mutex, caller);
  if (!limit.has_valid_clock()) return EINVAL;
  // glibc validates the deadline only if it has to wait.
  const int result = obtain_mutex(self, mutex, limit.is_valid() ? limit.deadline() : SimulatedTime{});
  return result == ETIMEDOUT && !limit.is_valid() ? EINVAL : result;
}

int lock_rwlock(Task& self, Caller caller, pthread_rwlock_t* lock, Operation operation, TimeLimit limit) {
  step(self, operation, lock, caller);
  check_use_of(self, lock, caller);
  if (!limit.is_valid()) return EINVAL;
  if (*owner_field_of(lock) == self.id) return EDEADLK;
  const bool writes = operation == Operation::lock;
  self.awaited_write_lock = writes ? lock : nullptr;
  const int result = obtain(self, lock, writes ? try_writing : try_reading,
                            {.deadline = limit.deadline(), .owner = owner_field_of(lock)});
  self.awaited_write_lock = nullptr;
  return result;
}

int release_rwlock(Task& self, pthread_rwlock_t* lock) noexcept {
  observe_release(self, *owner_field_of(lock) == self.id ? lock : readers_side(lock));
  replace_read_lock(self, lock, nullptr);
  wake_all(self, lock);
  return RINGSIDE_REAL(pthread_rwlock_unlock)(lock);
}

int lock_spin_lock(Task& self, Caller caller, pthread_spinlock_t* lock) {
  step(self, Operation::lock, lock, caller);
  return obtain(self, lock, try_spin_lock, {});
}

int release_spin_lock(Task& self, pthread_spinlock_t* lock) noexcept {
  observe_release(self, lock);
  wake_all(self, lock);
  return RINGSIDE_REAL(pthread_spin_unlock)(lock);
}

}  // namespace

int ringside::hunt::obtain_mutex(Task& self, pthread_mutex_t* mutex, SimulatedTime deadline) {
  if (*owner_field_of(mutex) == self.id && interpose::type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK) return EDEADLK;
  return obtain(self, mutex, try_mutex,
                {.deadline = deadline, .owner = owner_field_of(mutex), .is_robust = interpose::is_robust(mutex)});
}

int ringside::hunt::release_mutex(Task& self, pthread_mutex_t* mutex) noexcept {
  observe_release(self, mutex);
  wake_all(self, mutex);
  return RINGSIDE_REAL(pthread_mutex_unlock)(mutex);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RINGSIDE_LOCK_HOOKS(Lock, blocking, timed, clocked, model, ...)                                              \
  RINGSIDE_SCHEDULED(int, blocking, (Lock * lock) noexcept, (lock), model(self, caller, __VA_ARGS__, {}))            \
  RINGSIDE_SCHEDULED(int, timed, (Lock * lock, const timespec* end) noexcept, (lock, end),                           \
                     model(self, caller, __VA_ARGS__, {end}))                                                        \
  RINGSIDE_SCHEDULED(int, clocked, (Lock * lock, clockid_t clock, const timespec* end) noexcept, (lock, clock, end), \
                     model(self, caller, __VA_ARGS__, {end, clock}))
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

RINGSIDE_HOOK int pthread_mutex_destroy(pthread_mutex_t* mutex) noexcept {
  access_by_library(mutex, 1, Touch::write, RINGSIDE_CALLER);
  return RINGSIDE_REAL(pthread_mutex_destroy)(mutex);
}

RINGSIDE_HOOK int pthread_mutex_init(pthread_mutex_t* mutex, const pthread_mutexattr_t* attributes) noexcept {
  access_by_library(mutex, 1, Touch::write, RINGSIDE_CALLER);
  return RINGSIDE_REAL(pthread_mutex_init)(mutex, attributes);
}
