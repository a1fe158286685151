// A program with known counts, for the recorder's tests. It knows nothing of Ringside.
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string_view>
#include <thread>
#include <vector>

std::mutex counter_mutex;
std::mutex first;
std::mutex second;
std::shared_timed_mutex table;
std::recursive_timed_mutex nested;
pthread_spinlock_t spin;
sem_t tickets;
std::condition_variable changed;

namespace {

using namespace std::chrono_literals;

[[gnu::noinline]] void count_once() { const std::lock_guard lock(counter_mutex); }

void count(int threads, int turns) {
  std::vector<std::jthread> workers(threads);
  for (std::jthread& worker : workers) {
    worker = std::jthread([=] {
      for (int turn = 0; turn < turns; ++turn) count_once();
    });
  }
}

void use_every_form() {
  prctl(PR_SET_NAME, "boss");
  pthread_spin_init(&spin, 0);
  sem_init(&tickets, 0, 0);
  const auto soon = [] { return std::chrono::system_clock::now() + 1ms; };
  const std::scoped_lock held(table, nested);
  std::unique_lock lock(counter_mutex);
  std::jthread other([&] {
    if (table.try_lock_shared() || table.try_lock_shared_for(1ms) || table.try_lock_until(soon()) ||
        nested.try_lock_for(1ms))
      std::abort();
    sem_wait(&tickets);
    count_once();
    changed.notify_one();
  });
  pthread_setname_np(other.native_handle(), "helper");
  sem_post(&tickets);
  changed.wait(lock);
  const std::unique_lock again(nested, soon());
  pthread_spin_lock(&spin);
  pthread_spin_unlock(&spin);
}

void cancel_a_sleeper() {
  pthread_t sleeper{};
  const auto sleep = [](void* /*unused*/) -> void* {
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    for (const std::lock_guard lock(counter_mutex);;) pthread_cond_wait(&never, counter_mutex.native_handle());
  };
  pthread_create(&sleeper, nullptr, sleep, nullptr);
  pthread_cancel(sleeper);
  pthread_join(sleeper, nullptr);
  count_once();
}

// Fails if the recorder binds the condition variables from before glibc 2.3.2, which reject CLOCK_MONOTONIC.
void wait_on_the_monotonic_clock() {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_t condition;
  if (pthread_cond_init(&condition, &attributes) != 0) return;
  const std::lock_guard lock(counter_mutex);
  const timespec past{};
  if (pthread_cond_timedwait(&condition, counter_mutex.native_handle(), &past) == ETIMEDOUT) std::puts("timed out");
}

void lock_both(std::mutex& outer, std::mutex& inner, std::latch* meeting = nullptr) {
  const std::lock_guard held(outer);
  if (meeting != nullptr) meeting->arrive_and_wait();
  const std::lock_guard wanted(inner);
}

void lock_in_opposite_orders(bool are_new_locks) {
  std::optional<std::array<std::mutex, 2>> locks(std::in_place);
  // Wait on a flag. A join would tell the analysis that the two lock orders can never overlap.
  std::atomic<bool> is_done{false};
  std::thread other([&] { lock_both((*locks)[0], (*locks)[1]), is_done = true; });
  while (!is_done) std::this_thread::yield();
  if (are_new_locks) locks.emplace();
  lock_both((*locks)[1], (*locks)[0]);
  other.join();
}

// Once both sleep in the kernel on their second locks, it asks for the recorder to be interrupted.
void deadlock() {
  std::latch meeting(2);
  const std::jthread one(lock_both, std::ref(first), std::ref(second), &meeting);
  const std::jthread other(lock_both, std::ref(second), std::ref(first), &meeting);
  for (std::mutex* const mutex : {&first, &second}) {
    while (__atomic_load_n(&mutex->native_handle()->__data.__lock, __ATOMIC_RELAXED) != 2) std::this_thread::yield();
  }
  std::puts("stuck");
  std::fflush(stdout);
}

void count_in_children(const char* self) {
  const std::lock_guard held_across_fork(first);
  for (const bool executes : {false, true}) {
    if (fork() != 0) {
      wait(nullptr);
      continue;
    }
    if (executes) execl(self, self, "exit", nullptr);
    first.unlock();
    count(1, 7);
    _exit(0);
  }
}

/// Prints what calls that are bound to fail return.
void misuse() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_t checked;
  pthread_mutex_init(&checked, &attributes);
  pthread_mutex_lock(&checked);
  std::jthread([&] {
    std::printf("%d\n", pthread_mutex_unlock(&checked));
    std::printf("%d\n", pthread_cond_wait(changed.native_handle(), &checked));
  }).join();
  pthread_mutex_unlock(&checked);

  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_t robust;
  pthread_mutex_init(&robust, &attributes);
  std::jthread([&] { pthread_mutex_lock(&robust); }).join();
  std::printf("%d\n", pthread_mutex_lock(&robust));
  pthread_mutex_unlock(&robust);
  for (int turn = 0; turn < 2; ++turn) std::printf("%d\n", pthread_mutex_lock(&robust));

  pthread_rwlock_t free_lock = PTHREAD_RWLOCK_INITIALIZER;
  const timespec invalid{0, -1};
  std::printf("%d\n", pthread_rwlock_timedwrlock(&free_lock, &invalid));
}

/// Prints how many SIGRTMIN signals, which are queued, arrive before SIGRTMIN + 1.
void count_signals() {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGRTMIN);
  sigaddset(&wanted, SIGRTMIN + 1);
  sigprocmask(SIG_BLOCK, &wanted, nullptr);
  std::printf("%d\n", getppid());
  std::fflush(stdout);
  int count = 0;
  while (sigwaitinfo(&wanted, nullptr) == SIGRTMIN) ++count;
  std::printf("%d\n", count);
}

void end_by(std::string_view way) {
  if (way == "close") closefrom(0);
  count(4, 1000);
  if (way == "_exit") _exit(3);
  if (way == "crash") std::raise(SIGSEGV);
  if (way == "kill") std::raise(SIGKILL);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "flood") {
    count(4, 500'000);
    std::puts("finished");
  } else if (mode == "crowd") {
    std::latch all_alive(200);
    std::vector<std::jthread> threads(200);
    for (std::jthread& thread : threads) thread = std::jthread([&] { all_alive.arrive_and_wait(), count(1, 2000); });
  } else if (mode == "forms") {
    use_every_form();
  } else if (mode == "cancel") {
    cancel_a_sleeper();
  } else if (mode == "order" || mode == "reuse") {
    lock_in_opposite_orders(mode == "reuse");
  } else if (mode == "deadlock") {
    deadlock();
  } else if (mode == "clock") {
    wait_on_the_monotonic_clock();
  } else if (mode == "misuse") {
    misuse();
  } else if (mode == "signals") {
    count_signals();
  } else if (mode == "children") {
    count_once();
    count_in_children(argv[0]);
  } else {
    end_by(mode);
  }
}
