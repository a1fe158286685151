// Programs that hang, each in another way, and some that only look so. An alarm ends them.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <csetjmp>
#include <csignal>
#include <future>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "subject_modes.hpp"

std::mutex outer;
std::mutex inner;
std::condition_variable changed;
pthread_rwlock_t table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

namespace {

constexpr unsigned kSeconds = 4;
std::atomic<bool> has_begun{false};

template <typename Condition>
void spin_until(Condition holds) {
  while (!holds()) usleep(1000);
}
void await_beginning() {
  spin_until([] { return has_begun.load(); });
}
void take_outer() { const std::lock_guard lock(outer); }

void join_under_a_lock() {
  const std::lock_guard lock(outer);
  std::thread(take_outer).join();
}

void get_a_future_under_a_lock() {
  const std::lock_guard lock(outer);
  std::promise<void> done;
  const std::jthread worker([&] { take_outer(), done.set_value(); });
  done.get_future().get();
}

int value_made_under_outer() {
  static const int value = (has_begun = true, take_outer(), getpid());
  return value;
}

void use_a_static_under_a_lock() {
  const std::lock_guard lock(outer);
  const std::jthread initialiser(value_made_under_outer);
  await_beginning();
  value_made_under_outer();
}

void call_once_under_a_lock() {
  std::once_flag once;
  const auto initialise = [&] { std::call_once(once, [] { has_begun = true, take_outer(); }); };
  const std::lock_guard lock(outer);
  const std::jthread initialiser(initialise);
  await_beginning();
  initialise();
}

void meet_under_a_lock() {
  pthread_barrier_t meeting;
  pthread_barrier_init(&meeting, nullptr, 2);
  const std::lock_guard lock(outer);
  const std::jthread other([&] { take_outer(), pthread_barrier_wait(&meeting); });
  pthread_barrier_wait(&meeting);
}

void join_beside_a_busy_thread() {
  std::thread([] { spin_until([] { return inner.lock(), inner.unlock(), false; }); }).detach();
  join_under_a_lock();
}

void sleep_holding_outer() {
  const std::lock_guard held(outer);
  std::unique_lock lock(inner);
  has_begun = true;
  changed.wait(lock, [] { return false; });
}

void keep_a_conditions_mutex() {
  const std::jthread sleeper(sleep_holding_outer);
  await_beginning();
  const std::lock_guard lock(inner);
  changed.notify_one();
  take_outer();
}

void nest_monitors() {
  const std::jthread sleeper(sleep_holding_outer);
  await_beginning();
  take_outer();
  changed.notify_one();
}

void read_again_behind_a_writer() {
  pthread_rwlock_rdlock(&table);
  const std::jthread writer(pthread_rwlock_wrlock, &table);
  spin_until([] { return pthread_rwlock_tryrdlock(&table) != 0 || pthread_rwlock_unlock(&table) != 0; });
  pthread_rwlock_rdlock(&table);
}

void wait_for_a_holder_that_exited() {
  std::thread([] { outer.lock(); }).join();
  take_outer();
}

[[noreturn]] void hold_outer_for_ever() {
  outer.lock();
  has_begun = true;
  for (;;) pause();
}

void wait_for_a_holder_that_was_cancelled() {
  std::thread holder(hold_outer_for_ever);
  await_beginning();
  pthread_cancel(holder.native_handle());
  holder.join();
  take_outer();
}

void inherit_a_held_lock() {
  std::thread(hold_outer_for_ever).detach();
  await_beginning();
  alarm(0);
  if (fork() == 0) alarm(kSeconds), take_outer();
  wait(nullptr);
}

void sleep_for_work() {
  std::unique_lock lock(inner);
  changed.wait(lock, [] { return false; });
}

void lose_every_wake_up() {
  const std::jthread one(sleep_for_work);
  const std::jthread other(sleep_for_work);
}

void serve_nobody() {
  const std::jthread one(sleep_for_work);
  const std::jthread other(sleep_for_work);
  pause();
}

void sleep_until_a_timer() {
  const std::jthread sleeper(sleep_for_work);
  usleep(200'000);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_notify_function = [](sigval /*unused*/) { changed.notify_all(); };
  timer_t timer{};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  const itimerspec in_a_minute{.it_interval = {}, .it_value = {60, 0}};
  timer_settime(timer, 0, &in_a_minute, nullptr);
}

sem_t stop;

void sleep_until_a_signal() {
  sem_init(&stop, 0, 0);
  std::signal(SIGTERM, [](int /*signal*/) { sem_post(&stop); });
  sem_wait(&stop);
}

/// It sleeps with `outer` held, while another thread wants that.
template <typename Sleep>
void keep_a_thread_waiting(Sleep sleep) {
  outer.lock();
  std::thread(take_outer).detach();
  sleep();
}

void sleep_until_another_process_wakes() {
  void* const word = mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  keep_a_thread_waiting([&] { syscall(SYS_futex, word, FUTEX_WAIT, 0, nullptr); });
}

void jump_out_of_a_sleep() {
  static sigjmp_buf target;
  sem_init(&stop, 0, 0);
  struct sigaction once{};
  once.sa_handler = [](int /*signal*/) { siglongjmp(target, 1); };
  once.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGUSR1, &once, nullptr);
  std::thread([sleeper = pthread_self()] {
    await_beginning();
    usleep(20'000);
    pthread_kill(sleeper, SIGUSR1);
  }).detach();
  keep_a_thread_waiting([] {
    if (sigsetjmp(target, 1) == 0) has_begun = true, sem_wait(&stop);
    pause();
  });
}

void release_in_a_key_destructor() {
  pthread_key_t key{};
  pthread_key_create(&key, [](void* /*unused*/) { pause(), outer.unlock(); });
  const std::jthread holder([&] { outer.lock(), pthread_setspecific(key, &key), has_begun = true; });
  await_beginning();
  take_outer();
}

std::atomic<std::thread::id> second_to_try;

/// The first initialiser throws. One of two waiters retries and blocks, and this thread joins the other waiter.
template <typename Initialise>
void throw_with_waiters(Initialise initialise) {
  std::array<std::jthread, 2> waiters;
  for (std::jthread& waiter : waiters) waiter = std::jthread([&] { await_beginning(), initialise(); });
  try {
    initialise();
  } catch (const std::runtime_error&) {
    spin_until([] { return second_to_try.load() != std::thread::id(); });
    waiters[waiters[0].get_id() == second_to_try.load() ? 1 : 0].join();
  }
}

int throw_first_and_then_be_slow() {
  if (has_begun.exchange(true)) {
    second_to_try = std::this_thread::get_id();
    return pause();
  }
  usleep(200'000);
  throw std::runtime_error("the first try fails");
}

void retry_a_once() {
  std::once_flag once;
  throw_with_waiters([&] { std::call_once(once, throw_first_and_then_be_slow); });
}

void retry_a_static() {
  throw_with_waiters([] { [[maybe_unused]] static const int value = throw_first_and_then_be_slow(); });
}

void fork_under_a_read_lock() {
  pthread_rwlock_rdlock(&table);
  if (fork() != 0) return static_cast<void>(wait(nullptr));
  const std::jthread writer([] { pthread_rwlock_wrlock(&table), pthread_rwlock_unlock(&table); });
  sleep(1);
  pthread_rwlock_unlock(&table);
}

/// Leader and followers: one worker waits for a job with the lock held. So far, only the workers have posted jobs.
void lead_and_follow() {
  static sem_t jobs;
  static std::atomic<int> done{0};
  sem_init(&jobs, 0, 1);
  const auto work = [] {
    for (;;) {
      outer.lock(), sem_wait(&jobs), outer.unlock();
      usleep(10'000);
      if (++done < 6) sem_post(&jobs);
    }
  };
  const std::jthread one(work);
  const std::jthread other(work);
  pause();
}

void fork_under_a_lock() {
  std::unique_lock lock(outer);
  for (int generation = 0; generation < 2; ++generation) {
    inner.lock(), inner.unlock();
    if (fork() != 0) return static_cast<void>(wait(nullptr));
  }
  const std::jthread waiter(take_outer);
  sleep(1);
  lock.unlock();
}

void wait_for_a_slow_holder() {
  const std::jthread holder(hold_outer_for_ever);
  await_beginning();
  take_outer();
}

}  // namespace

int main(int count, char** words) {
  alarm(kSeconds);
  return run_mode(count, words,
                  {{"join", join_under_a_lock},
                   {"future", get_a_future_under_a_lock},
                   {"static", use_a_static_under_a_lock},
                   {"once", call_once_under_a_lock},
                   {"barrier", meet_under_a_lock},
                   {"busy", join_beside_a_busy_thread},
                   {"followers", lead_and_follow},
                   {"forked", fork_under_a_lock},
                   {"retake", keep_a_conditions_mutex},
                   {"monitor", nest_monitors},
                   {"unending", [] { alarm(0), nest_monitors(); }},
                   {"reread", read_again_behind_a_writer},
                   {"exited", wait_for_a_holder_that_exited},
                   {"cancelled", wait_for_a_holder_that_was_cancelled},
                   {"fork", inherit_a_held_lock},
                   {"standstill", lose_every_wake_up},
                   {"idle", serve_nobody},
                   {"timer", sleep_until_a_timer},
                   {"signal", sleep_until_a_signal},
                   {"shared", sleep_until_another_process_wakes},
                   {"jumped", jump_out_of_a_sleep},
                   {"key", release_in_a_key_destructor},
                   {"rethrown", retry_a_once},
                   {"retried", retry_a_static},
                   {"reader", fork_under_a_read_lock},
                   {"slow", wait_for_a_slow_holder}});
}
