// Mutexes, rwlocks and spin locks.
#include <unistd.h>

#include "record/preload/events.hpp"
#include "record/preload/on_leaving.hpp"
#include "record/preload/real.hpp"

namespace {

using namespace ringside::preload;

using ringside::detail::kExclusive;
using ringside::detail::kShared;
using ringside::detail::LockMode;
using ringside::interpose::is_robust;

bool is_robust(const volatile void* /*lock_of_another_kind*/) noexcept { return false; }

bool has_lock(int result) noexcept { return result == 0 || result == EOWNERDEAD; }

/// For a forked child that finds a lock held on first use: the thread that may have held it at the fork, or zero.
std::uint32_t holder_before_fork(const pthread_mutex_t* mutex) noexcept {
  if (is_held_since_fork(mutex) && gettid() != getpid()) return static_cast<std::uint32_t>(getpid());
  return ringside::interpose::is_process_shared(mutex) ? 0 : ringside::interpose::owner_of(mutex);
}
std::uint32_t holder_before_fork(const pthread_rwlock_t* lock) noexcept {
  return ringside::interpose::is_process_shared(lock) || this_process().has_inherited_rwlocks ? 0 : first_process;
}
std::uint32_t holder_before_fork(const pthread_spinlock_t* /*may_be_shared*/) noexcept { return 0; }

/// Finds the site before it tries the lock, so that unwinding does not lengthen the hold.
template <typename Lock>
[[gnu::always_inline]] inline int try_acquire(ThreadLog& log, Caller caller, EventKind kind, int (*try_once)(Lock*),
                                              Lock* lock) noexcept {
  log.make_room();
  const std::uint32_t site = site_of(caller, log);
  const int result = try_once(lock);
  if (!has_lock(result)) return result;
  count_hold(lock, log);
  const Object object(lock);
  const std::uint32_t number = object.number(log, caller);
  if (number != 0) log.write(kind, number, site, after_last_release(object, number));
  if (log.lock_with_stack == number) log.lock_with_stack = 0;
  return result;
}

template <typename Lock>
int try_acquire(Caller caller, LockMode mode, int (*try_once)(Lock*), Lock* lock) noexcept {
  const ThreadLog::WriteGuard log;
  return log ? try_acquire(*log, caller, mode.obtain, try_once, lock) : try_once(lock);
}

template <typename Lock, typename... Limit>
[[gnu::noinline]] int wait_for(Caller caller, LockMode mode, int (*block)(Lock*, Limit...), Lock* lock,
                               Limit... limit) noexcept {
  const Object object(lock);
  std::uint32_t number = 0;
  std::uint32_t left_with = 0;
  if (const ThreadLog::WriteGuard log; log) {
    log->make_room();
    if (sizeof...(Limit) == 0 && log->is_in_forked_child() && object.known_number(*log) == 0)
      left_with = holder_before_fork(lock);
    number = object.number(*log, caller);
    if (number != 0) log->write(mode.wait, number, stack_of(caller, *log));
  }
  if (number == 0) return block(lock, limit...);
  const bool is_blocked = left_with != 0 && block_on(left_with, caller);
  const std::array counts{&this_process().lock_waiters, &this_process().lock_queue(number).waiters};
  for (std::atomic<std::uint32_t>* const count : counts) count->fetch_add(1, std::memory_order_relaxed);
  int result = EINTR;
  wait_then([&] { result = block(lock, limit...); },
            [&] {
              for (std::atomic<std::uint32_t>* const count : counts) count->fetch_sub(1, std::memory_order_relaxed);
              if (is_blocked) unblock();
              const ThreadLog::WriteGuard log;
              if (!log) return;
              const bool obtains = has_lock(result);
              if (obtains) count_hold(lock, *log);
              log->write(obtains ? mode.obtain : EventKind::cancel, number, 0,
                         obtains ? after_last_release(object, number) : ringside::Ticks{});
              log->lock_with_stack = number;
            });
  return result;
}

/// Tries the lock first, so that a free lock costs one record. The try is skipped where it could change the result: a
/// timed call must still reject an invalid time, and a try leaves an unrecoverable robust mutex locked.
template <typename Lock, typename... Limit>
[[gnu::always_inline]] inline int acquire(Caller caller, LockMode mode, int (*try_once)(Lock*),
                                          int (*block)(Lock*, Limit...), Lock* lock, Limit... limit) noexcept {
  bool is_recorded = true;
  if (sizeof...(Limit) == 0 && !is_robust(lock)) {
    const ThreadLog::WriteGuard log;
    is_recorded = static_cast<bool>(log);
    const int result = log ? try_acquire(*log, caller, mode.take, try_once, lock) : EBUSY;
    if (has_lock(result)) return result;
  }
  return is_recorded ? wait_for(caller, mode, block, lock, limit...) : block(lock, limit...);
}

/// If the hold kept others waiting, its stack is taken after the unlock, and written as a mark with the release's time.
template <typename Lock>
[[gnu::always_inline]] inline int release(Caller caller, EventKind kind, int (*unlock)(Lock*), Lock* lock) noexcept {
  Release written;
  if (const ThreadLog::WriteGuard log; log) written = write_release(*log, kind, lock);
  const int result = unlock(lock);
  if (!written.lacks_stack) return result;
  if (const ThreadLog::WriteGuard log; log) log->write_at({}, EventKind::mark, written.number, stack_of(caller, *log));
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
  return release(RINGSIDE_CALLER, EventKind::release, RINGSIDE_REAL(pthread_mutex_unlock), lock);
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

// This function ends both shared and exclusive holds. If the lock has a writer, the caller must be that writer.
RINGSIDE_HOOK int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  return release(RINGSIDE_CALLER,
                 *ringside::interpose::owner_field_of(lock) != 0 ? EventKind::release : EventKind::release_shared,
                 RINGSIDE_REAL(pthread_rwlock_unlock), lock);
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
  return release(RINGSIDE_CALLER, EventKind::release, RINGSIDE_REAL(pthread_spin_unlock), lock);
}
