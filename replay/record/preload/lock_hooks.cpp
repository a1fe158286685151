// Mutexes, rwlocks and spin locks.
#include "record/preload/events.hpp"
#include "record/preload/real.hpp"

namespace {

using namespace ringside::preload;

using ringside::detail::kExclusive;
using ringside::detail::kShared;
using ringside::detail::LockMode;
using ringside::interpose::is_robust;

bool is_robust(const volatile void* /*lock_of_another_kind*/) noexcept { return false; }

bool has_lock(int result) noexcept { return result == 0 || result == EOWNERDEAD; }

/// Tries the lock first, so that a free one costs one record. It does not where a try could change the result: a timed
/// call must still refuse an invalid time, and a try leaves a robust mutex locked when that cannot be recovered.
template <typename Lock, typename... Limit>
int acquire(Caller caller, LockMode mode, int (*try_once)(Lock*), int (*block)(Lock*, Limit...), Lock* lock,
            Limit... limit) noexcept {
  const std::uint32_t site = prepare(caller);
  int result = sizeof...(Limit) == 0 && !is_robust(lock) ? try_once(lock) : EBUSY;
  if (has_lock(result)) {
    write_obtain(mode.take, Object(lock), site);
    return result;
  }
  write_event(mode.wait, Object(lock), site);
  result = block(lock, limit...);
  write_event(has_lock(result) ? mode.obtain : EventKind::cancel, Object(lock), 0, has_lock(result));
  return result;
}

template <typename Lock>
int try_acquire(Caller caller, LockMode mode, int (*try_once)(Lock*), Lock* lock) noexcept {
  const std::uint32_t site = prepare(caller);
  const int result = try_once(lock);
  if (has_lock(result)) write_obtain(mode.obtain, Object(lock), site);
  return result;
}

}  // namespace

RINGSIDE_HOOK int pthread_mutex_init(pthread_mutex_t* lock, const pthread_mutexattr_t* attributes) noexcept {
  return made(RINGSIDE_REAL(pthread_mutex_init)(lock, attributes), lock, RINGSIDE_CALLER);
}

RINGSIDE_HOOK int pthread_mutex_lock(pthread_mutex_t* lock) noexcept {
  return acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_mutex_trylock), RINGSIDE_REAL(pthread_mutex_lock),
                 lock);
}

RINGSIDE_HOOK int pthread_mutex_trylock(pthread_mutex_t* lock) noexcept {
  return try_acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_mutex_trylock), lock);
}

RINGSIDE_HOOK int pthread_mutex_timedlock(pthread_mutex_t* lock, const timespec* limit) noexcept {
  return acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_mutex_trylock),
                 RINGSIDE_REAL(pthread_mutex_timedlock), lock, limit);
}

RINGSIDE_HOOK int pthread_mutex_clocklock(pthread_mutex_t* lock, clockid_t clock, const timespec* limit) noexcept {
  return acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_mutex_trylock),
                 RINGSIDE_REAL(pthread_mutex_clocklock), lock, clock, limit);
}

RINGSIDE_HOOK int pthread_mutex_unlock(pthread_mutex_t* lock) noexcept {
  write_mutex_release(lock);
  return RINGSIDE_REAL(pthread_mutex_unlock)(lock);
}

RINGSIDE_HOOK int pthread_rwlock_init(pthread_rwlock_t* lock, const pthread_rwlockattr_t* attributes) noexcept {
  return made(RINGSIDE_REAL(pthread_rwlock_init)(lock, attributes), lock, RINGSIDE_CALLER);
}

RINGSIDE_HOOK int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  return acquire(RINGSIDE_CALLER, kShared, RINGSIDE_REAL(pthread_rwlock_tryrdlock),
                 RINGSIDE_REAL(pthread_rwlock_rdlock), lock);
}

RINGSIDE_HOOK int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const timespec* limit) noexcept {
  return acquire(RINGSIDE_CALLER, kShared, RINGSIDE_REAL(pthread_rwlock_tryrdlock),
                 RINGSIDE_REAL(pthread_rwlock_timedrdlock), lock, limit);
}

RINGSIDE_HOOK int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* limit) noexcept {
  return acquire(RINGSIDE_CALLER, kShared, RINGSIDE_REAL(pthread_rwlock_tryrdlock),
                 RINGSIDE_REAL(pthread_rwlock_clockrdlock), lock, clock, limit);
}

RINGSIDE_HOOK int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock) noexcept {
  return try_acquire(RINGSIDE_CALLER, kShared, RINGSIDE_REAL(pthread_rwlock_tryrdlock), lock);
}

RINGSIDE_HOOK int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  return acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_rwlock_trywrlock),
                 RINGSIDE_REAL(pthread_rwlock_wrlock), lock);
}

RINGSIDE_HOOK int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const timespec* limit) noexcept {
  return acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_rwlock_trywrlock),
                 RINGSIDE_REAL(pthread_rwlock_timedwrlock), lock, limit);
}

RINGSIDE_HOOK int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* limit) noexcept {
  return acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_rwlock_trywrlock),
                 RINGSIDE_REAL(pthread_rwlock_clockwrlock), lock, clock, limit);
}

RINGSIDE_HOOK int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) noexcept {
  return try_acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_rwlock_trywrlock), lock);
}

// One function ends both kinds of hold. If the lock has a writer, that must be the caller.
RINGSIDE_HOOK int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  write_release(lock->__data.__cur_writer != 0 ? EventKind::release : EventKind::release_shared, Object(lock));
  return RINGSIDE_REAL(pthread_rwlock_unlock)(lock);
}

RINGSIDE_HOOK int pthread_spin_init(pthread_spinlock_t* lock, int is_shared) noexcept {
  return made(RINGSIDE_REAL(pthread_spin_init)(lock, is_shared), lock, RINGSIDE_CALLER);
}

RINGSIDE_HOOK int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  return acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_spin_trylock), RINGSIDE_REAL(pthread_spin_lock),
                 lock);
}

RINGSIDE_HOOK int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  return try_acquire(RINGSIDE_CALLER, kExclusive, RINGSIDE_REAL(pthread_spin_trylock), lock);
}

RINGSIDE_HOOK int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
  write_release(EventKind::release, Object(lock));
  return RINGSIDE_REAL(pthread_spin_unlock)(lock);
}
