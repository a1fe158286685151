// Programs whose failure could be dropped or taken for another, and correct ones that could be blamed.
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "hunt/subject.hpp"

namespace {

std::mutex outer_lock;
std::mutex inner_lock;

void take_both(bool is_reversed) {
  const std::lock_guard one(is_reversed ? inner_lock : outer_lock);
  const std::lock_guard other(is_reversed ? outer_lock : inner_lock);
}

std::jthread start_heartbeat() {
  return std::jthread([](const std::stop_token& stop) {
    while (!stop.stop_requested()) usleep(100'000);
  });
}

void deadlocks_beside_a_heartbeat(bool wrong) {
  const std::jthread heartbeat = start_heartbeat();
  const std::jthread other(take_both, wrong);
  take_both(false);
}

void exits_over_a_deadlock(bool wrong) {
  std::signal(SIGUSR1, [](int /*signal*/) {});
  for (const bool is_reversed : {false, wrong}) std::thread(take_both, is_reversed).detach();
  sleep(1);
}

// The joiner holds the lock that the other wants, until it is cancelled.
void cycle_that_is_cancelled(bool /*wrong*/) {
  const std::jthread heartbeat = start_heartbeat();
  std::thread joiner([] {
    const std::lock_guard lock(outer_lock);
    pthread_t other{};
    pthread_create(&other, nullptr, [](void* unused) { return take_both(false), unused; }, nullptr);
    pthread_join(other, nullptr);
  });
  sleep(5);
  pthread_cancel(joiner.native_handle());
  joiner.join();
}

void sleeps_on_and_on(bool /*wrong*/) {
  for (;;) sleep(1);
}

void loses_an_update(bool wrong) {
  int total = 0;
  const auto add = [&] {
    std::unique_lock lock(outer_lock);
    const int seen = total;
    if (wrong) lock.unlock(), lock.lock();
    total = seen + 1;
  };
  std::thread other(add);
  add();
  other.join();
  expect(total == 2, "both updates");
}

void leaves_its_folder(bool wrong) {
  expect(mkdir("scratch", 0700) == 0, "a new folder");
  loses_an_update(wrong);
  rmdir("scratch");
}

// The first failure needs a preemption. If shrinking removed that, the run would still fail, but in the second way.
void fails_in_two_ways(bool wrong) {
  loses_an_update(wrong);
  expect(access("second", F_OK) != 0, "no second failure");
}

void works_under_a_watchdog(bool /*wrong*/) {
  alarm(600);
  expect(mkdir("scratch", 0700) == 0, "a new folder");
  for (int round = 0; round < 300'000; ++round) {
    take_both(false);
    if (round % 64 == 0) std::time(nullptr);
  }
  rmdir("scratch");
}

void expects_a_turn_while_it_computes(bool /*wrong*/) {
  static volatile bool has_woken = false;
  const std::jthread sleeper([] {
    usleep(1000);
    has_woken = true;
  });
  usleep(1);
  volatile unsigned long work = 1;
  for (int round = 0; round < 200'000'000; ++round) work = work * work * work * work + 1;
  expect(has_woken, "the sleeper to wake");
}

// As GoogleTest's threadsafe death tests do.
void execs_from_a_small_stack(bool /*wrong*/) {
  alignas(4096) static char memory[3 * 4096];
  mprotect(memory, 4096, PROT_NONE);
  const auto start = [](void* /*unused*/) { return close(0) + chdir(".") + execl("/bin/true", "true", nullptr); };
  int status = -1;
  expect(waitpid(clone(start, memory + sizeof memory, SIGCHLD, nullptr), &status, 0) > 0 && status == 0,
         "the child to start");
}

class Mutex {
 public:
  void lock() { inner_.lock(); }
  void unlock() { inner_.unlock(); }

 private:
  std::mutex inner_;
};

void sell_the_last_item(bool wrong) {
  Mutex mutex;
  int stock = 1;
  const auto buy = [&] {
    mutex.lock();
    const int sold = stock;
    if (wrong) {
      mutex.unlock();
      mutex.lock();  // Again.
    }
    stock -= sold;
    mutex.unlock();
  };
  {
    const std::jthread first(buy);
    const std::jthread second(buy);
  }
  expect(stock == 0, "one sale");
}

void lock_in_handler(int /*signal*/) { const std::lock_guard lock(outer_lock); }

void is_signalled_by_its_child(bool wrong) {
  std::signal(SIGTERM, wrong ? lock_in_handler : SIG_IGN);
  if (fork() == 0) _exit(kill(getppid(), SIGTERM));
  take_both(false);
  wait(nullptr);
}

volatile std::sig_atomic_t segmentation_faults = 0;

/// The loop has no scheduling point, so the watchdog keeps sampling the thread, and it also uses SIGSEGV for that.
void raises_segmentation_faults(bool /*wrong*/) {
  constexpr int kRaised = 40'000;
  std::signal(SIGSEGV, [](int /*signal*/) { segmentation_faults = segmentation_faults + 1; });
  for (int count = 0; count < kRaised; ++count) std::raise(SIGSEGV);
  expect(segmentation_faults == kRaised, "each signal to be handled");
}

}  // namespace

Scenarios verdict_scenarios() {
  return {{"heartbeat", deadlocks_beside_a_heartbeat},
          {"left-behind", exits_over_a_deadlock},
          {"cancelled-cycle", cycle_that_is_cancelled},
          {"sleeps-on", sleeps_on_and_on},
          {"scratch", leaves_its_folder},
          {"two-ways", fails_in_two_ways},
          {"watchdog", works_under_a_watchdog},
          {"long-computation", expects_a_turn_while_it_computes},
          {"wrapped", sell_the_last_item},
          {"locking-handler", is_signalled_by_its_child},
          {"raises", raises_segmentation_faults},
          {"small-stack", execs_from_a_small_stack}};
}
