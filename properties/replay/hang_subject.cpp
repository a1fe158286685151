// Programs that hang, each in another way, and two that only look so. An alarm ends them.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "subject_modes.hpp"

std::mutex outer;
std::mutex inner;
std::condition_variable changed;
pthread_rwlock_t table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

namespace {

constexpr unsigned kSeconds = 2;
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

void serve_nobody() {
  const std::jthread one(sleep_for_work);
  const std::jthread other(sleep_for_work);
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
                   {"retake", keep_a_conditions_mutex},
                   {"monitor", nest_monitors},
                   {"reread", read_again_behind_a_writer},
                   {"exited", wait_for_a_holder_that_exited},
                   {"cancelled", wait_for_a_holder_that_was_cancelled},
                   {"fork", inherit_a_held_lock},
                   {"idle", serve_nobody},
                   {"slow", wait_for_a_slow_holder}});
}
