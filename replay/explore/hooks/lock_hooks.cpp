// Mutexes, reader-writer locks, spin locks, condition variables, semaphores and barriers. A timed wait may always time
// out. Each gives only the order that the standard promises: a notification and a failed attempt give none.
#include <semaphore.h>

#include <algorithm>
#include <cerrno>
#include <unordered_map>

#include "explore/hooks/hook.hpp"
#include "interpose/glibc.hpp"
#include "symbols/process_symbols.hpp"

using namespace ringside::explorer;

namespace {

/// How long a call will wait: for ever, not at all, or until a deadline.
struct WaitLimit {
  int error = 0;
  const timespec* deadline = nullptr;

  /// The reply has `wrote` unless the call gives up.
  Reply attempt(Thread& thread, Operation operation) const {
    if (times_out_last(thread, deadline)) return perform_until(thread, operation, *deadline);
    operation.gives_up = error != 0;
    return perform(thread, operation);
  }

  int give_up(Thread& thread) const {
    if (deadline != nullptr) pass_deadline(thread, *deadline);
    return error;
  }
};

constexpr WaitLimit kForEver{};
constexpr WaitLimit kNotAtAll{EBUSY};
constexpr WaitLimit until(const timespec* deadline) { return {ETIMEDOUT, deadline}; }

/// Checks that the object is alive, and returns its model word.
template <typename Object>
Address use(Thread& thread, Object* object) {
  Runtime::current().use(thread, range_of(object, sizeof *object));
  return address_of(object) | kModelWord;
}

std::vector<Thread::Hold>::iterator hold_on(Thread& thread, Address word) {
  return std::ranges::find(thread.holds, word, &Thread::Hold::lock);
}

bool holds(Thread& thread, Address word) {
  const InsideExplorer inside;
  return hold_on(thread, word) != thread.holds.end();
}

int take(Thread& thread, Address word, Action action, Order order, WaitLimit limit, Address caller) {
  const InsideExplorer inside;
  if (!limit.attempt(thread, on_model_word(word, action, order, caller)).wrote) return limit.give_up(thread);
  thread.holds.push_back({word, action == Action::lock_shared});
  if (limit.error == 0) Runtime::current().predicate_waits().note_lock(thread, word);
  return 0;
}

int release_lock(Thread& thread, Address word, Order order, Address caller) {
  const InsideExplorer inside;
  const auto hold = hold_on(thread, word);
  if (hold == thread.holds.end())
    Runtime::current().fail_here(thread, Verdict::crash, "a lock is released by a thread that does not hold it",
                                 "unlocks it");
  const bool is_shared = hold->is_shared;
  thread.holds.erase(hold);
  if (is_shared || !holds(thread, word))
    perform(thread, on_model_word(word, is_shared ? Action::unlock_shared : Action::unlock, order, caller));
  return 0;
}

bool checks_errors(const pthread_mutex_t* mutex) {
  return ringside::interpose::type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK;
}

int lock_mutex(Thread& thread, pthread_mutex_t* mutex, WaitLimit limit, Address caller) {
  const Address word = use(thread, mutex);
  if (ringside::interpose::is_robust(mutex)) refuse(thread, "a robust mutex", "locks it");
  if (checks_errors(mutex) && limit.error != EBUSY && holds(thread, word)) return EDEADLK;
  if (!ringside::interpose::is_recursive(mutex) || !holds(thread, word))
    return take(thread, word, Action::lock, Order::acquire, limit, caller);
  const InsideExplorer inside;
  thread.holds.push_back({word, false});
  return 0;
}

int unlock_mutex(Thread& thread, pthread_mutex_t* mutex, Address caller) {
  const Address word = use(thread, mutex);
  return checks_errors(mutex) && !holds(thread, word) ? EPERM : release_lock(thread, word, Order::release, caller);
}

bool is_inside_shared_mutex(Thread& thread, Address caller) {
  const InsideExplorer inside;
  static std::unordered_map<const CallSite*, bool>& verdicts = *new std::unordered_map<const CallSite*, bool>;
  const CallSite& site = call_site(thread, caller);
  const auto [verdict, is_new] = verdicts.try_emplace(&site);
  if (is_new) {
    const std::optional<ringside::symbols::UserLine> line =
        ringside::symbols::ProcessSymbols::instance().user_line(site);
    verdict->second = line && line->library.find("shared_mutex") != std::string::npos;
  }
  return verdict->second;
}

/// The thread's reader word if it holds the lock through that, or else the lock's main word. See ReaderWords.
Address held_word(Thread& thread, Address word) {
  return !holds(thread, word) && holds(thread, word_for_thread(word, thread.number))
             ? word_for_thread(word, thread.number)
             : word;
}

int lock_by_reader_words(Thread& thread, Address word, Action action, Address caller) {
  const Address own = word_for_thread(word, thread.number);
  if (action == Action::lock_shared && held_word(thread, word) == own) {
    const InsideExplorer inside;
    thread.holds.push_back({own, false});
    return 0;
  }
  take(thread, action == Action::lock ? word : own, Action::lock, Order::acquire, kForEver, caller);
  for (ThreadNumber reader = 0; action == Action::lock && reader < kMaxThreads; ++reader) {
    if (Runtime::current().reader_words().has_word(reader))
      take(thread, word_for_thread(word, reader), Action::lock, Order::acquire, kForEver, caller);
  }
  return 0;
}

int unlock_rwlock(Thread& thread, pthread_rwlock_t* rwlock, Address caller) {
  const Address word = use(thread, rwlock);
  const Address held = held_word(thread, word);
  for (ThreadNumber reader = 0; held == word && reader < kMaxThreads; ++reader) {
    if (Runtime::current().reader_words().has_word(reader))
      release_lock(thread, word_for_thread(word, reader), Order::release, caller);
  }
  return release_lock(thread, held, Order::release, caller);
}

int lock_rwlock(Thread& thread, pthread_rwlock_t* rwlock, Action action, WaitLimit limit, Address caller) {
  const Address word = use(thread, rwlock);
  if (replays_version_below(2)) return take(thread, word, action, Order::acquire, limit, caller);
  Runtime& runtime = Runtime::current();
  if (action == Action::lock_shared && holds(thread, held_word(thread, word)) &&
      is_inside_shared_mutex(thread, caller)) {
    runtime.fail_here(
        thread, Verdict::deadlock,
        "a thread locks a shared_mutex that it holds; that is undefined, and hangs wherever writers go first",
        "takes a shared lock on", address_of(rwlock));
  }
  const bool prefers_writers = ringside::interpose::prefers_writers(rwlock);
  ReaderWords& words = runtime.reader_words();
  if (prefers_writers || limit.error != 0 ? !words.count_readers()
                                          : action == Action::lock_shared && !words.admit(thread.number)) {
    runtime.abandon(thread);
  }
  if (words.readers() != 0) return lock_by_reader_words(thread, word, action, caller);
  if (!prefers_writers) return take(thread, word, action, Order::acquire, limit, caller);
  // Each thread passes a turnstile, and a writer keeps it shut while it waits.
  const Address turnstile = word | kSecondWord;
  if (const int error = take(thread, turnstile, Action::lock, Order::relaxed, limit, caller)) return error;
  const int error = take(thread, word, action, Order::acquire, limit, caller);
  release_lock(thread, turnstile, Order::relaxed, caller);
  return error;
}

int lock_exclusive(Thread& thread, pthread_rwlock_t* rwlock, WaitLimit limit, Address caller) {
  return lock_rwlock(thread, rwlock, Action::lock, limit, caller);
}

int lock_shared(Thread& thread, pthread_rwlock_t* rwlock, WaitLimit limit, Address caller) {
  return lock_rwlock(thread, rwlock, Action::lock_shared, limit, caller);
}

/// `operation` is the one that enqueued the thread. Returns false if the wait timed out.
bool sleep_until_signal(Thread& thread, Operation operation, WaitLimit limit) {
  const Operation waking = on_model_word(word_for_thread(operation.address, thread.number), Action::take_signal,
                                         Order::relaxed, operation.pc);
  if (times_out_last(thread, limit.deadline) && !perform_until(thread, waking, *limit.deadline).timed_out) return true;
  operation.may_be_spurious = false;
  operation.action = limit.deadline == nullptr ? Action::sleep : Action::time_out;
  if ((limit.deadline != nullptr || replays_version_below(2)) && perform(thread, operation).wrote) return false;
  if (!replays_version_below(2)) perform(thread, waking);
  return true;
}

int wait(Thread& thread, pthread_cond_t* condition, pthread_mutex_t* mutex, WaitLimit limit, Address caller) {
  Operation operation =
      on_model_word(use(thread, condition), Action::enqueue, Order::relaxed, caller, Value{1} << thread.number);
  if (checks_errors(mutex) && !holds(thread, use(thread, mutex))) return EPERM;
  const InsideExplorer inside;
  PredicateWaits& waits = Runtime::current().predicate_waits();
  const bool skips_spurious =
      limit.deadline == nullptr && waits.skips_spurious_wakeup(thread, address_of(mutex) | kModelWord, caller);
  const Graph& graph = Runtime::current().graph();
  const View before_wait = graph.view_after(graph.last_of(thread.number));
  // A wait that may time out at any time needs no spurious wake-up, since that too returns with no notification.
  operation.may_be_spurious = (limit.deadline == nullptr || times_out_last(thread, limit.deadline)) && !skips_spurious;
  const bool is_asleep = perform(thread, operation).wrote;
  unlock_mutex(thread, mutex, caller);
  const int result = is_asleep && !sleep_until_signal(thread, operation, limit) ? limit.give_up(thread) : 0;
  lock_mutex(thread, mutex, kForEver, caller);
  if (skips_spurious) waits.check_after_waking(thread, before_wait, caller);
  return result;
}

int notify(Thread& thread, pthread_cond_t* condition, Action action, Address caller) {
  const Operation operation = on_model_word(use(thread, condition), action, Order::relaxed, caller);
  const Reply reply = perform(thread, operation);
  if (replays_version_below(2)) return 0;
  const Value woken = reply.seen ^ effect_of(operation, reply.seen, reply.variant).written;
  for (ThreadNumber sleeper = 0; woken >> sleeper != 0; ++sleeper) {
    if ((woken >> sleeper & 1) != 0)
      perform(thread,
              on_model_word(word_for_thread(operation.address, sleeper), Action::signal, Order::relaxed, caller, 1));
  }
  return 0;
}

// The C library keeps the count in a semaphore's first four bytes.
Reply on_count(Thread& thread, sem_t* semaphore, Action action, Order order, Address caller,
               WaitLimit limit = kForEver) {
  return limit.attempt(thread, {.operand = 1,
                                .address = object_of(use(thread, semaphore)),
                                .pc = caller,
                                .action = action,
                                .order = order,
                                .size = sizeof(unsigned)});
}

int take_count(Thread& thread, sem_t* semaphore, WaitLimit limit, Address caller) {
  if (on_count(thread, semaphore, Action::semaphore_wait, Order::acquire, caller, limit).wrote) return 0;
  errno = limit.give_up(thread);
  return -1;
}

int read_count(Thread& thread, sem_t* semaphore, int* count, Address caller) {
  const Value seen = on_count(thread, semaphore, Action::load, Order::relaxed, caller).seen;
  library_access(thread, count, sizeof *count, Touch::write);
  *count = static_cast<int>(seen);
  return 0;
}

int arrive(Thread& thread, pthread_barrier_t* barrier, Address caller) {
  const Value own_bit = Value{1} << thread.number;
  Operation operation = on_model_word(use(thread, barrier), Action::arrive, Order::acq_rel, caller, own_bit);
  // The C library keeps the number of threads in a barrier's third word.
  operation.expected = pointer_to<const unsigned>(address_of(barrier))[2];
  if (effect_of(operation, perform(thread, operation).seen, 0).written == 0) return PTHREAD_BARRIER_SERIAL_THREAD;
  operation.action = Action::sleep;
  operation.order = operation.failure_order = Order::acquire;
  perform(thread, operation);
  return 0;
}

template <typename Object>
int destroy(Thread& thread, Object* object) {
  if (holds(thread, held_word(thread, use(thread, object)))) {
    Runtime::current().fail_here(thread, Verdict::crash, "a lock is destroyed by the thread that holds it", "destroys",
                                 address_of(object));
  }
  Runtime::current().destroy(thread, range_of(object, sizeof *object));
  return 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define RINGSIDE_OBJECT_HOOK(Object, name, in_a_body) \
  RINGSIDE_HOOK(int, name, (Object * object) noexcept, (object), in_a_body)

#define RINGSIDE_LOCK_HOOKS(Object, blocking, trying, timed, clocked, model)                                          \
  RINGSIDE_OBJECT_HOOK(Object, blocking, model(thread, object, kForEver, caller))                                     \
  RINGSIDE_OBJECT_HOOK(Object, trying, model(thread, object, kNotAtAll, caller))                                      \
  RINGSIDE_HOOK(int, timed, (Object * object, const timespec* end) noexcept, (object, end),                           \
                model(thread, object, until(end), caller))                                                            \
  RINGSIDE_HOOK(int, clocked, (Object * object, clockid_t clock, const timespec* end) noexcept, (object, clock, end), \
                model(thread, object, until(end), caller))

extern "C" {
// clang-format off
RINGSIDE_LOCK_HOOKS(pthread_mutex_t, pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_timedlock,
                    pthread_mutex_clocklock, lock_mutex)
RINGSIDE_LOCK_HOOKS(pthread_rwlock_t, pthread_rwlock_wrlock, pthread_rwlock_trywrlock, pthread_rwlock_timedwrlock,
                    pthread_rwlock_clockwrlock, lock_exclusive)
RINGSIDE_LOCK_HOOKS(pthread_rwlock_t, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, pthread_rwlock_timedrdlock,
                    pthread_rwlock_clockrdlock, lock_shared)
RINGSIDE_OBJECT_HOOK(pthread_spinlock_t, pthread_spin_lock,
                     take(thread, use(thread, object), Action::lock, Order::acquire, kForEver, caller))
RINGSIDE_OBJECT_HOOK(pthread_spinlock_t, pthread_spin_trylock,
                     take(thread, use(thread, object), Action::lock, Order::acquire, kNotAtAll, caller))
RINGSIDE_OBJECT_HOOK(pthread_spinlock_t, pthread_spin_unlock, release_lock(thread, use(thread, object), Order::release, caller))
RINGSIDE_OBJECT_HOOK(pthread_rwlock_t, pthread_rwlock_unlock, unlock_rwlock(thread, object, caller))
RINGSIDE_OBJECT_HOOK(pthread_mutex_t, pthread_mutex_unlock, unlock_mutex(thread, object, caller))

RINGSIDE_HOOK(int, pthread_cond_wait, (pthread_cond_t* cond, pthread_mutex_t* mutex), (cond, mutex),
              wait(thread, cond, mutex, kForEver, caller))
RINGSIDE_HOOK(int, pthread_cond_timedwait, (pthread_cond_t* cond, pthread_mutex_t* mutex, const timespec* end),
              (cond, mutex, end), wait(thread, cond, mutex, until(end), caller))
RINGSIDE_HOOK(int, pthread_cond_clockwait,
              (pthread_cond_t* cond, pthread_mutex_t* mutex, clockid_t id, const timespec* end), (cond, mutex, id, end),
              wait(thread, cond, mutex, until(end), caller))
RINGSIDE_OBJECT_HOOK(pthread_cond_t, pthread_cond_signal, notify(thread, object, Action::notify_one, caller))
RINGSIDE_OBJECT_HOOK(pthread_cond_t, pthread_cond_broadcast, notify(thread, object, Action::notify_all, caller))

RINGSIDE_HOOK(int, sem_wait, (sem_t* sem), (sem), take_count(thread, sem, kForEver, caller))
RINGSIDE_HOOK(int, sem_timedwait, (sem_t* sem, const timespec* end), (sem, end),
              take_count(thread, sem, until(end), caller))
RINGSIDE_HOOK(int, sem_clockwait, (sem_t* sem, clockid_t id, const timespec* end), (sem, id, end),
              take_count(thread, sem, until(end), caller))
RINGSIDE_HOOK(int, sem_getvalue, (sem_t* sem, int* count) noexcept, (sem, count),
              replays_version_below(2) ? RINGSIDE_REAL(sem_getvalue)(sem, count) : read_count(thread, sem, count, caller))
RINGSIDE_OBJECT_HOOK(sem_t, sem_trywait, take_count(thread, object, WaitLimit{EAGAIN}, caller))
RINGSIDE_OBJECT_HOOK(sem_t, sem_post, (on_count(thread, object, Action::fetch_add, Order::release, caller), 0))

RINGSIDE_OBJECT_HOOK(pthread_barrier_t, pthread_barrier_wait, arrive(thread, object, caller))

RINGSIDE_OBJECT_HOOK(pthread_mutex_t, pthread_mutex_destroy, destroy(thread, object))
RINGSIDE_OBJECT_HOOK(pthread_rwlock_t, pthread_rwlock_destroy, destroy(thread, object))
RINGSIDE_OBJECT_HOOK(pthread_spinlock_t, pthread_spin_destroy, destroy(thread, object))
RINGSIDE_OBJECT_HOOK(pthread_cond_t, pthread_cond_destroy, destroy(thread, object))
RINGSIDE_OBJECT_HOOK(pthread_barrier_t, pthread_barrier_destroy, destroy(thread, object))
RINGSIDE_OBJECT_HOOK(sem_t, sem_destroy, destroy(thread, object))
// clang-format on
}
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
