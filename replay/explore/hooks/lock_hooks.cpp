// Mutexes, reader-writer locks, spin locks, condition variables and semaphores. A timed wait may always time out.
#include <semaphore.h>

#include <algorithm>
#include <cerrno>

#include "explore/hooks/hook.hpp"
#include "interpose/mutex.hpp"

using namespace ringside::explorer;

namespace {

/// How long a call will wait: for ever, not at all, or until a deadline.
struct Patience {
  int error = 0;
  const timespec* deadline = nullptr;

  int give_up(Thread& thread) const {
    if (deadline != nullptr) pass_deadline(thread, *deadline);
    return error;
  }
};

constexpr Patience kForEver{};
constexpr Patience kNotAtAll{EBUSY};
constexpr Patience until(const timespec* deadline) { return {ETIMEDOUT, deadline}; }

std::vector<Thread::Hold>::iterator hold_on(Thread& thread, const volatile void* lock) {
  return std::ranges::find(thread.holds, address_of(lock) | kModelWord, &Thread::Hold::lock);
}

int lock(Thread& thread, const volatile void* object, Action action, bool is_recursive, Patience patience,
         Address caller) {
  touch_object(thread, object);
  const InsideExplorer inside;
  if (!is_recursive || hold_on(thread, object) == thread.holds.end()) {
    Operation operation = on_model_word(object, action, Order::acquire, caller);
    operation.gives_up = patience.error != 0;
    const bool taken = Execution::current().perform(thread, operation).wrote;
    if (!taken) return patience.give_up(thread);
  }
  thread.holds.push_back({address_of(object) | kModelWord, action == Action::lock_shared});
  return 0;
}

int unlock(Thread& thread, const volatile void* object, Address caller) {
  touch_object(thread, object);
  const InsideExplorer inside;
  const auto hold = hold_on(thread, object);
  if (hold == thread.holds.end())
    Execution::current().fail_here(thread, Verdict::crash, "a lock is released by a thread that does not hold it",
                                   "unlocks it");
  const bool is_shared = hold->is_shared;
  thread.holds.erase(hold);
  if (is_shared || hold_on(thread, object) == thread.holds.end()) {
    Execution::current().perform(
        thread, on_model_word(object, is_shared ? Action::unlock_shared : Action::unlock, Order::release, caller));
  }
  return 0;
}

int lock_mutex(Thread& thread, pthread_mutex_t* mutex, Patience patience, Address caller) {
  return lock(thread, mutex, Action::lock, ringside::interpose::is_recursive(mutex), patience, caller);
}

int lock_exclusive(Thread& thread, const volatile void* object, Patience patience, Address caller) {
  return lock(thread, object, Action::lock, false, patience, caller);
}

int lock_shared(Thread& thread, const volatile void* object, Patience patience, Address caller) {
  return lock(thread, object, Action::lock_shared, false, patience, caller);
}

int wait(Thread& thread, pthread_cond_t* condition, pthread_mutex_t* mutex, Patience patience, Address caller) {
  touch_object(thread, condition);
  Operation operation = on_model_word(condition, Action::enqueue, Order::relaxed, caller, Value{1} << thread.number);
  // A timed wait needs no spurious wake-up: it may always time out, which also returns with no notification.
  operation.may_be_spurious = patience.deadline == nullptr;
  const bool is_asleep = Execution::current().perform(thread, operation).wrote;
  unlock(thread, mutex, caller);
  operation.action = patience.deadline == nullptr ? Action::sleep : Action::time_out;
  operation.failure_order = Order::acquire;
  operation.may_be_spurious = false;
  const int result = is_asleep && Execution::current().perform(thread, operation).wrote ? patience.give_up(thread) : 0;
  lock_mutex(thread, mutex, kForEver, caller);
  return result;
}

int notify(Thread& thread, pthread_cond_t* condition, Action action, Address caller) {
  touch_object(thread, condition);
  Execution::current().perform(thread, on_model_word(condition, action, Order::release, caller));
  return 0;
}

// The C library keeps the count in a semaphore's first four bytes.
Operation on_count(sem_t* semaphore, Action action, Order order, Address caller) {
  return {.operand = 1,
          .address = address_of(semaphore),
          .pc = caller,
          .action = action,
          .order = order,
          .size = sizeof(unsigned)};
}

int take(Thread& thread, sem_t* semaphore, Patience patience, Address caller) {
  Operation operation = on_count(semaphore, Action::semaphore_wait, Order::acquire, caller);
  operation.gives_up = patience.error != 0;
  if (Execution::current().perform(thread, operation).wrote) return 0;
  errno = patience.give_up(thread);
  return -1;
}

int post(Thread& thread, sem_t* semaphore, Address caller) {
  Execution::current().perform(thread, on_count(semaphore, Action::fetch_add, Order::release, caller));
  return 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define RINGSIDE_HOOK(name, parameters, arguments, model, ...)           \
  int name parameters {                                                  \
    if (current_thread == nullptr) return RINGSIDE_REAL(name) arguments; \
    return model(*current_thread, __VA_ARGS__, RINGSIDE_CALLER());       \
  }

#define RINGSIDE_LOCK_HOOKS(Object, blocking, trying, timed, clocked, model)                                      \
  RINGSIDE_HOOK(blocking, (Object * object) noexcept, (object), model, object, kForEver)                          \
  RINGSIDE_HOOK(trying, (Object * object) noexcept, (object), model, object, kNotAtAll)                           \
  RINGSIDE_HOOK(timed, (Object * object, const timespec* end) noexcept, (object, end), model, object, until(end)) \
  RINGSIDE_HOOK(clocked, (Object * object, clockid_t clock, const timespec* end) noexcept, (object, clock, end),  \
                model, object, until(end))

extern "C" {
// clang-format off
RINGSIDE_LOCK_HOOKS(pthread_mutex_t, pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_timedlock,
                    pthread_mutex_clocklock, lock_mutex)
RINGSIDE_LOCK_HOOKS(pthread_rwlock_t, pthread_rwlock_wrlock, pthread_rwlock_trywrlock, pthread_rwlock_timedwrlock,
                    pthread_rwlock_clockwrlock, lock_exclusive)
RINGSIDE_LOCK_HOOKS(pthread_rwlock_t, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, pthread_rwlock_timedrdlock,
                    pthread_rwlock_clockrdlock, lock_shared)
RINGSIDE_HOOK(pthread_spin_lock, (pthread_spinlock_t* spin) noexcept, (spin), lock_exclusive, spin, kForEver)
RINGSIDE_HOOK(pthread_spin_trylock, (pthread_spinlock_t* spin) noexcept, (spin), lock_exclusive, spin, kNotAtAll)
RINGSIDE_HOOK(pthread_spin_unlock, (pthread_spinlock_t* spin) noexcept, (spin), unlock, spin)
RINGSIDE_HOOK(pthread_mutex_unlock, (pthread_mutex_t* mutex) noexcept, (mutex), unlock, mutex)
RINGSIDE_HOOK(pthread_rwlock_unlock, (pthread_rwlock_t* rwlock) noexcept, (rwlock), unlock, rwlock)

RINGSIDE_HOOK(pthread_cond_wait, (pthread_cond_t* cond, pthread_mutex_t* mutex), (cond, mutex),
              wait, cond, mutex, kForEver)
RINGSIDE_HOOK(pthread_cond_timedwait, (pthread_cond_t* cond, pthread_mutex_t* mutex, const timespec* end),
              (cond, mutex, end), wait, cond, mutex, until(end))
RINGSIDE_HOOK(pthread_cond_clockwait, (pthread_cond_t* cond, pthread_mutex_t* mutex, clockid_t id, const timespec* end),
              (cond, mutex, id, end), wait, cond, mutex, until(end))
RINGSIDE_HOOK(pthread_cond_signal, (pthread_cond_t* cond) noexcept, (cond), notify, cond, Action::notify_one)
RINGSIDE_HOOK(pthread_cond_broadcast, (pthread_cond_t* cond) noexcept, (cond), notify, cond, Action::notify_all)

RINGSIDE_HOOK(sem_wait, (sem_t* sem), (sem), take, sem, kForEver)
RINGSIDE_HOOK(sem_trywait, (sem_t* sem) noexcept, (sem), take, sem, Patience{EAGAIN})
RINGSIDE_HOOK(sem_timedwait, (sem_t* sem, const timespec* end), (sem, end), take, sem, until(end))
RINGSIDE_HOOK(sem_clockwait, (sem_t* sem, clockid_t id, const timespec* end), (sem, id, end), take, sem, until(end))
RINGSIDE_HOOK(sem_post, (sem_t* sem) noexcept, (sem), post, sem)
// clang-format on

int sem_init(sem_t* semaphore, int is_shared, unsigned count) noexcept {
  if (Thread* const thread = current_thread)
    Execution::current().access(*thread, {address_of(semaphore), address_of(semaphore + 1)}, Touch::write);
  return RINGSIDE_REAL(sem_init)(semaphore, is_shared, count);
}
}
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
