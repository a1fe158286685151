// Condition variables, semaphores, barriers and futexes. A thread can be cancelled in their waits.
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>

#include "interpose/system_call.hpp"
#include "record/preload/events.hpp"
#include "record/preload/on_leaving.hpp"
#include "record/preload/real.hpp"

using ringside::interpose::FutexCall;
using ringside::interpose::is_process_shared;

namespace {

using namespace ringside::preload;

using ringside::Ticks;
using ringside::record::RecordFlags;

struct Sleep {
  pthread_mutex_t* mutex = nullptr;
  const timespec* deadline = nullptr;
  clockid_t clock = CLOCK_REALTIME;
  std::uint8_t wakers = 0;  ///< RecordFlags of the await, if it has no deadline.

  std::uint32_t site = 0;
  std::uint32_t condition = 0;  ///< By number, since it may be destroyed before the sleeper has woken.
  std::uint32_t lock = 0;
  Ticks began{};
  int result = 0;
};

void begin(Sleep& sleep, Caller caller, const Object& condition) noexcept {
  const ThreadLog::WriteGuard log;
  if (!log) return;
  log->make_room();
  sleep.site = stack_of(caller, *log);
  sleep.condition = condition.number(*log, caller);
  const Release release = sleep.mutex != nullptr ? write_release(*log, EventKind::release, sleep.mutex) : Release{};
  sleep.lock = release.number;
  if (release.lacks_stack) log->write_at({}, EventKind::mark, release.number, sleep.site);
  if (sleep.condition == 0) return;
  if (sleep.wakers == RecordFlags::kSharableFutex) log->show_futex(condition.address);
  // Giving the release and the await one stamp tells the reader that this is the condition variable's mutex.
  sleep.began = log->write_at(release.number != 0 ? Ticks{} : ThreadLog::now(), EventKind::await, sleep.condition,
                              sleep.site, sleep.deadline == nullptr ? sleep.wakers : 0);
  this_process().condition_queue(sleep.condition).waiters.fetch_add(1, std::memory_order_relaxed);
}

/// When the sleep ended, before any wait for the mutex: at its deadline, or at the last notify that found a sleeper.
Ticks woken_at(const Sleep& sleep, Ticks now) noexcept {
  ProcessState::Queue& queue = this_process().condition_queue(sleep.condition);
  const std::uint32_t others = queue.waiters.fetch_sub(1, std::memory_order_relaxed) - 1;
  const std::uint32_t woken = queue.woken.load(std::memory_order_relaxed);
  queue.woken.store(std::min(woken - (woken != 0 && sleep.result == 0 ? 1 : 0), others), std::memory_order_relaxed);
  if (sleep.result != ETIMEDOUT || sleep.mutex == nullptr) {
    const Ticks notified = queue.last_wake_up.load(std::memory_order_relaxed);
    return notified > sleep.began ? std::min(notified, now) : now;
  }
  timespec time{};
  clock_gettime(sleep.clock, &time);
  const double late_ns = (static_cast<double>(time.tv_sec) - static_cast<double>(sleep.deadline->tv_sec)) * 1e9 +
                         static_cast<double>(time.tv_nsec - sleep.deadline->tv_nsec);
  const double length = static_cast<double>(ringside::raw(now) - ringside::raw(sleep.began));
  return Ticks{ringside::raw(now) -
               static_cast<std::int64_t>(std::min(std::max(late_ns * region->ticks_a_ns, 0.0), length))};
}

// The C library relocks the mutex where no hook sees it. If the mutex had a contended release more than kWakingNs after
// the wake-up, the sleeper is assumed to have waited for it since the wake-up.
void wake_up(const Sleep& sleep) noexcept {
  constexpr double kWakingNs = 50'000;
  if (sleep.condition == 0 && sleep.lock == 0) return;
  const Ticks now = ThreadLog::now();
  const Ticks woken = sleep.condition != 0 ? woken_at(sleep, now) : now;
  const ThreadLog::WriteGuard log;
  if (!log) return;
  const Ticks contended = this_process().lock_queue(sleep.lock).last_wake_up.load(std::memory_order_relaxed);
  const bool was_kept_out = sleep.lock != 0 && static_cast<double>(ringside::raw(contended) - ringside::raw(woken)) >
                                                   kWakingNs * region->ticks_a_ns;
  if (sleep.condition != 0) log->write_at(was_kept_out ? woken : now, EventKind::resume, sleep.condition);
  if (sleep.lock == 0) return;
  const Ticks obtained = std::max(now, after_last_release(Object(sleep.mutex), sleep.lock));
  if (was_kept_out) log->write_at(woken, EventKind::wait, sleep.lock, sleep.site);
  log->write_at(obtained, was_kept_out ? EventKind::obtain : EventKind::take, sleep.lock, was_kept_out ? 0 : sleep.site,
                RecordFlags::kWholeStack);
  log->lock_with_stack = sleep.lock;
}

template <typename Wait>
int sleep_on(Caller caller, const void* condition, Sleep sleep, Wait wait) {
  begin(sleep, caller, Object(condition));
  wait_then([&] { sleep.result = wait(); }, [&] { wake_up(sleep); });
  return sleep.result;
}

template <typename Sleepable>
std::uint8_t wakers_of(const Sleepable* object, std::uint8_t if_private = RecordFlags::kUntimed) noexcept {
  return is_process_shared(object) ? 0 : if_private;
}

Sleep sleep_with(const pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline = nullptr) noexcept {
  return {mutex, deadline, ringside::interpose::clock_of(condition), wakers_of(condition)};
}

void notify(Caller caller, const Object& condition, bool wakes_all = false) noexcept {
  const ThreadLog::WriteGuard log;
  if (!log) return;
  // Most futex wakes are on words that no thread ever sleeps on, so a wake does not define a new futex.
  const std::uint32_t number = condition.traits != 0 ? condition.known_number(*log) : condition.number(*log, caller);
  if (number == 0) return;
  ProcessState::Queue& queue = this_process().condition_queue(number);
  const std::uint32_t sleepers = queue.waiters.load(std::memory_order_relaxed);
  const std::uint32_t woken = queue.woken.load(std::memory_order_relaxed);
  const Ticks stamp =
      log->write(EventKind::notify, number, sleepers != 0 ? stack_of(caller, *log) : site_of(caller, *log));
  if (woken >= sleepers) return;
  queue.woken.store(wakes_all ? sleepers : woken + 1, std::memory_order_relaxed);
  queue.last_wake_up.store(stamp, std::memory_order_relaxed);
}

[[gnu::noinline]] long futex(Caller caller, const ringside::interpose::SystemCall& request) noexcept {
  const FutexCall call(request);
  const Object word(call.word, ringside::detail::LockTraits::kFutex);
  Sleep sleep{.deadline = call.timeout,
              .wakers = call.is_shared ? RecordFlags::kSharableFutex : RecordFlags::kPrivateFutex};
  if (call.kind == FutexCall::Kind::wake) notify(caller, word);
  if (call.kind == FutexCall::Kind::wait) begin(sleep, caller, word);
  long result = 0;
  wait_then([&] { result = request.pass_to(RINGSIDE_REAL(syscall)); }, [&] { wake_up(sleep); });
  return result;
}

}  // namespace

// Not variadic, so that a non-futex call compiles to a tail call.
// Calls such as vfork then return straight to the caller.
RINGSIDE_HOOK long syscall_hook(long number, long a, long b, long c, long d, long e, long f) noexcept
    __asm__("syscall");
long syscall_hook(long number, long a, long b, long c, long d, long e, long f) noexcept {
  if (number == SYS_futex) return futex(RINGSIDE_CALLER, {number, {a, b, c, d, e, f}});
  return RINGSIDE_REAL(syscall)(number, a, b, c, d, e, f);
}

RINGSIDE_HOOK int pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t* attributes) noexcept {
  return made(RINGSIDE_REAL(pthread_cond_init)(condition, attributes), condition, RINGSIDE_CALLER);
}

RINGSIDE_HOOK int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  Object(condition).forget();
  return RINGSIDE_REAL(pthread_cond_destroy)(condition);
}

RINGSIDE_HOOK int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return sleep_on(RINGSIDE_CALLER, condition, sleep_with(condition, mutex),
                  [&] { return RINGSIDE_REAL(pthread_cond_wait)(condition, mutex); });
}

RINGSIDE_HOOK int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* limit) {
  return sleep_on(RINGSIDE_CALLER, condition, sleep_with(condition, mutex, limit),
                  [&] { return RINGSIDE_REAL(pthread_cond_timedwait)(condition, mutex, limit); });
}

RINGSIDE_HOOK int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                         const timespec* limit) {
  return sleep_on(RINGSIDE_CALLER, condition, {mutex, limit, clock},
                  [&] { return RINGSIDE_REAL(pthread_cond_clockwait)(condition, mutex, clock, limit); });
}

RINGSIDE_HOOK int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  notify(RINGSIDE_CALLER, Object(condition));
  return RINGSIDE_REAL(pthread_cond_signal)(condition);
}

RINGSIDE_HOOK int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  notify(RINGSIDE_CALLER, Object(condition), true);
  return RINGSIDE_REAL(pthread_cond_broadcast)(condition);
}

RINGSIDE_HOOK int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes,
                                       unsigned count) noexcept {
  return made(RINGSIDE_REAL(pthread_barrier_init)(barrier, attributes, count), barrier, RINGSIDE_CALLER);
}

RINGSIDE_HOOK int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  return sleep_on(RINGSIDE_CALLER, barrier, {.wakers = wakers_of(barrier)},
                  [&] { return RINGSIDE_REAL(pthread_barrier_wait)(barrier); });
}

RINGSIDE_HOOK int sem_init(sem_t* semaphore, int shares, unsigned value) noexcept {
  return made(RINGSIDE_REAL(sem_init)(semaphore, shares, value), semaphore, RINGSIDE_CALLER);
}

RINGSIDE_HOOK int sem_close(sem_t* semaphore) noexcept {
  Object(semaphore).forget();
  return RINGSIDE_REAL(sem_close)(semaphore);
}

RINGSIDE_HOOK int sem_wait(sem_t* semaphore) {
  return sleep_on(RINGSIDE_CALLER, semaphore, {.wakers = wakers_of(semaphore, RecordFlags::kSemaphore)},
                  [&] { return RINGSIDE_REAL(sem_wait)(semaphore); });
}

RINGSIDE_HOOK int sem_timedwait(sem_t* semaphore, const timespec* limit) {
  return sleep_on(RINGSIDE_CALLER, semaphore, {.deadline = limit},
                  [&] { return RINGSIDE_REAL(sem_timedwait)(semaphore, limit); });
}

RINGSIDE_HOOK int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* limit) {
  return sleep_on(RINGSIDE_CALLER, semaphore, {.deadline = limit},
                  [&] { return RINGSIDE_REAL(sem_clockwait)(semaphore, clock, limit); });
}

RINGSIDE_HOOK int sem_post(sem_t* semaphore) noexcept {
  notify(RINGSIDE_CALLER, Object(semaphore));
  return RINGSIDE_REAL(sem_post)(semaphore);
}
