// Condition variables and semaphores. A thread can be cancelled in their waits, which then unwinds through these hooks.
#include <semaphore.h>

#include "record/preload/events.hpp"
#include "record/preload/real.hpp"

namespace {

using namespace ringside::preload;

struct Sleep {
  std::uint32_t site;
  std::uint32_t condition = 0;  ///< By number, since it may be destroyed before the sleeper has woken.
  pthread_mutex_t* mutex = nullptr;
};

// The C library retakes the mutex unseen, so any contention for it is part of the sleep.
void wake_up(void* argument) noexcept {
  const Sleep& sleep = *static_cast<const Sleep*>(argument);
  if (const ThreadLog::Turn log; log && sleep.condition != 0) log->write(EventKind::resume, sleep.condition);
  if (sleep.mutex != nullptr) write_obtain(EventKind::take, Object(sleep.mutex), sleep.site);
}

template <typename Wait>
int sleep_on(Caller caller, const void* condition, pthread_mutex_t* mutex, Wait wait) {
  Sleep sleep{prepare(caller)};
  if (mutex != nullptr && write_mutex_release(mutex)) sleep.mutex = mutex;
  if (const ThreadLog::Turn log; log) {
    sleep.condition = Object(condition).number(*log, sleep.site);
    if (sleep.condition != 0) log->write(EventKind::await, sleep.condition, sleep.site);
  }
  volatile int result = 0;
  pthread_cleanup_push(wake_up, &sleep);
  result = wait();
  pthread_cleanup_pop(1);
  return result;
}

void notify(Caller caller, const void* condition) noexcept {
  write_event(EventKind::notify, Object(condition), prepare(caller));
}

}  // namespace

RINGSIDE_HOOK int pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t* attributes) noexcept {
  return made(RINGSIDE_REAL(pthread_cond_init)(condition, attributes), condition, RINGSIDE_CALLER);
}

RINGSIDE_HOOK int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  destroying(Object(condition));
  return RINGSIDE_REAL(pthread_cond_destroy)(condition);
}

RINGSIDE_HOOK int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return sleep_on(RINGSIDE_CALLER, condition, mutex,
                  [&] { return RINGSIDE_REAL(pthread_cond_wait)(condition, mutex); });
}

RINGSIDE_HOOK int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* limit) {
  return sleep_on(RINGSIDE_CALLER, condition, mutex,
                  [&] { return RINGSIDE_REAL(pthread_cond_timedwait)(condition, mutex, limit); });
}

RINGSIDE_HOOK int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                         const timespec* limit) {
  return sleep_on(RINGSIDE_CALLER, condition, mutex,
                  [&] { return RINGSIDE_REAL(pthread_cond_clockwait)(condition, mutex, clock, limit); });
}

RINGSIDE_HOOK int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  notify(RINGSIDE_CALLER, condition);
  return RINGSIDE_REAL(pthread_cond_signal)(condition);
}

RINGSIDE_HOOK int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  notify(RINGSIDE_CALLER, condition);
  return RINGSIDE_REAL(pthread_cond_broadcast)(condition);
}

RINGSIDE_HOOK int sem_init(sem_t* semaphore, int is_shared, unsigned value) noexcept {
  return made(RINGSIDE_REAL(sem_init)(semaphore, is_shared, value), semaphore, RINGSIDE_CALLER);
}

RINGSIDE_HOOK int sem_close(sem_t* semaphore) noexcept {
  destroying(Object(semaphore));
  return RINGSIDE_REAL(sem_close)(semaphore);
}

RINGSIDE_HOOK int sem_wait(sem_t* semaphore) {
  return sleep_on(RINGSIDE_CALLER, semaphore, nullptr, [&] { return RINGSIDE_REAL(sem_wait)(semaphore); });
}

RINGSIDE_HOOK int sem_timedwait(sem_t* semaphore, const timespec* limit) {
  return sleep_on(RINGSIDE_CALLER, semaphore, nullptr, [&] { return RINGSIDE_REAL(sem_timedwait)(semaphore, limit); });
}

RINGSIDE_HOOK int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* limit) {
  return sleep_on(RINGSIDE_CALLER, semaphore, nullptr,
                  [&] { return RINGSIDE_REAL(sem_clockwait)(semaphore, clock, limit); });
}

RINGSIDE_HOOK int sem_post(sem_t* semaphore) noexcept {
  notify(RINGSIDE_CALLER, semaphore);
  return RINGSIDE_REAL(sem_post)(semaphore);
}
