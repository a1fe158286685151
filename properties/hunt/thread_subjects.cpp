// Threads, locks, waits and time.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>
#include <x86intrin.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <random>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#include "hunt/subject.hpp"

std::mutex first_lock;
std::mutex second_lock;

namespace {

using namespace std::chrono_literals;

template <typename Body>
void on_threads(int count, Body body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(body, index);
}

/// Two threads add one each. When wrong, they unlock between the read and the write.
template <typename Lock, typename Unlock>
void lose_an_update(bool wrong, Lock lock, Unlock unlock) {
  int total = 0;
  on_threads(2, [&](int /*index*/) {
    lock();
    const int seen = total;
    if (wrong) unlock(), lock();
    total = seen + 1;
    unlock();
  });
  expect(total == 2, "both updates");
}

template <typename Mutex>
void with(bool wrong) {
  Mutex mutex;
  lose_an_update(wrong, [&] { mutex.lock(); }, [&] { mutex.unlock(); });
}

void with_c11_mutex(bool wrong) {
  mtx_t mutex;
  mtx_init(&mutex, mtx_plain);
  lose_an_update(wrong, [&] { mtx_lock(&mutex); }, [&] { mtx_unlock(&mutex); });
  thrd_t thread{};
  int result = 0;
  thrd_create(&thread, [](void* /*argument*/) { return -7; }, nullptr);
  expect(thrd_join(thread, &result) == thrd_success && result == -7, "the thread's result");
}

void with_spin_lock(bool wrong) {
  pthread_spinlock_t lock;
  pthread_spin_init(&lock, 0);
  lose_an_update(wrong, [&] { pthread_spin_lock(&lock); }, [&] { pthread_spin_unlock(&lock); });
}

void with_semaphore(bool wrong) {
  sem_t permits;
  sem_init(&permits, 0, 1);
  lose_an_update(wrong, [&] { sem_wait(&permits); }, [&] { sem_post(&permits); });
}

void futex_wakes_too_few(bool wrong) {
  std::atomic<int> is_open{0};
  on_threads(3, [&](int index) {
    if (index == 0) is_open = 1, syscall(SYS_futex, &is_open, FUTEX_WAKE_PRIVATE, wrong ? 1 : 2);
    while (is_open == 0) syscall(SYS_futex, &is_open, FUTEX_WAIT_PRIVATE, 0, nullptr);
  });
}

void opposite_orders(bool wrong) {
  on_threads(2, [&](int index) {
    const std::lock_guard outer(wrong && index == 1 ? second_lock : first_lock);
    const std::lock_guard inner(wrong && index == 1 ? first_lock : second_lock);
  });
}

void second_read_behind_a_writer(bool wrong) {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  on_threads(2, [&](int index) {
    (index == 0 ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&lock);
    if (wrong && index == 0) pthread_rwlock_rdlock(&lock), pthread_rwlock_unlock(&lock);
    pthread_rwlock_unlock(&lock);
  });
}

void initialiser_wants_a_lock(bool wrong) {
  const auto table = [] {
    static const int size = (static_cast<void>(std::lock_guard{first_lock}), 7);
    return size;
  };
  on_threads(2, [&](int index) {
    std::unique_lock held(first_lock, std::defer_lock);
    if (wrong && index == 0) held.lock();
    expect(table() == 7, "the initialised value");
  });
}

// When wrong, it fails only if the notification passes over the thread that has waited longest.
void notify_wakes_either(bool wrong) {
  std::condition_variable changed;
  std::vector<int> asleep;
  std::vector<int> woken;
  on_threads(3, [&](int index) {
    std::unique_lock lock(first_lock);
    if (index != 2) return asleep.push_back(index), changed.wait(lock), woken.push_back(index), changed.notify_one();
    while (asleep.size() < 2) lock.unlock(), std::this_thread::yield(), lock.lock();
    changed.notify_one();
  });
  expect(!wrong || woken == asleep, "the oldest waiter first");
}

void one_of_many(bool wrong) {
  int name = 0;
  int size = 0;
  on_threads(200, [&](int index) {
    std::unique_lock first(first_lock);
    if (index != 199) name = 1;
    if (name == 0) return;
    if (wrong) first.unlock();
    const std::lock_guard second(second_lock);
    if (index != 199) size = 1;
    expect(size == 1, "a size with the name");
  });
}

struct CountsItsEnd {
  ~CountsItsEnd() { static_cast<void>(std::lock_guard{first_lock}), ++ended; }
  static inline int ended = 0;
};

// Every way for a thread to end. When wrong, nothing waits for the detached one's destructor.
void thread_ends(bool wrong) {
  static pthread_barrier_t all_started;
  pthread_barrier_init(&all_started, nullptr, 4);
  const auto body = [](void* way) -> void* {
    const thread_local CountsItsEnd counted;
    pthread_barrier_wait(&all_started);
    if (way == &first_lock) pthread_exit(way);
    std::condition_variable never;
    std::unique_lock lock(second_lock);
    while (way == &second_lock) pthread_cond_wait(never.native_handle(), second_lock.native_handle());
    return nullptr;
  };
  std::array<pthread_t, 3> threads{};
  pthread_create(threads.data(), nullptr, body, &first_lock);
  pthread_create(&threads[1], nullptr, body, &second_lock);
  pthread_create(&threads[2], nullptr, body, nullptr);
  pthread_detach(threads[2]);
  pthread_barrier_wait(&all_started);
  pthread_cancel(threads[1]);
  std::array<void*, 2> results{};
  for (std::size_t index = 0; index < results.size(); ++index) pthread_join(threads[index], &results[index]);
  expect(results == std::array<void*, 2>{&first_lock, PTHREAD_CANCELED}, "their results");
  while (static_cast<void>(std::lock_guard{first_lock}), CountsItsEnd::ended != 3)
    expect(!wrong, "every destructor"), usleep(10);
  std::thread([] { usleep(1000); }).detach();
  pthread_exit(nullptr);
}

void sleeps_for_a_result(bool wrong) {
  std::atomic<bool> is_done{false};
  const std::jthread worker([&] { is_done = true; });
  std::this_thread::sleep_for(wrong ? 20ms : 1h);
  expect(is_done, "the result");
}

// The answer takes more steps than the hunt lets pass before it fast-forwards the clock.
void slow_answer(bool /*wrong*/) {
  std::future<void> answer = std::async(std::launch::async, [] {
    for (int round = 0; round < 150'000; ++round) static_cast<void>(std::lock_guard{first_lock});
  });
  expect(answer.wait_for(150ms) == std::future_status::ready, "an answer in time");
}

// Whenever the producer is stopped, the workers spin until it runs again.
void workers_spin_for_a_producer(bool /*wrong*/) {
  std::atomic<int> unclaimed{3000};
  int queued = 0;
  on_threads(3, [&](int index) {
    for (int item = 0; index == 0 && item < 3000; ++item) static_cast<void>(std::lock_guard{first_lock}), ++queued;
    while (index != 0 && unclaimed > 0) {
      const std::lock_guard lock(first_lock);
      if (queued > 0) --queued, --unclaimed;
    }
  });
}

void watches_the_clock(bool /*wrong*/) {
  const std::chrono::steady_clock::time_point end = std::chrono::steady_clock::now() + 10min;
  while (std::chrono::steady_clock::now() < end) continue;
  expect(std::chrono::steady_clock::now() < end + 1s, "the loop to end on time");
}

// When wrong, it polls for a state that lasts only a moment, and spins for ever if it misses that.
void polls_for_ever(bool wrong) {
  std::atomic<int> state{0};
  const std::jthread setter([&] {
    std::this_thread::sleep_for(1h);
    state = 1;
    first_lock.lock(), first_lock.unlock();
    state = 2;
  });
  std::this_thread::sleep_for(1h - 1us);
  while (wrong ? state != 1 : state == 0) std::this_thread::yield();
}

void prints_what_varies(bool /*wrong*/) {
  std::string order;
  on_threads(4, [&](int index) {
    for (int turn = 0; turn < 5; ++turn) static_cast<void>(std::lock_guard{first_lock}), order += std::to_string(index);
    std::printf("%p %p\n", static_cast<void*>(&index), static_cast<void*>(std::vector<char>(8).data()));
  });
  std::printf("%s %u %llu %ld\n", order.c_str(), std::random_device()(), __rdtsc(), std::time(nullptr));
  std::exit(3);
}

// When wrong, the flag is set before the work is done.
void spins_with_no_call(bool wrong) {
  std::atomic<bool> is_set{false};
  std::atomic<bool> is_done{false};
  const std::jthread setter(
      [&] { sleep(1), is_set = wrong, std::this_thread::yield(), is_done = true, is_set = true; });
  while (!is_set) continue;
  expect(is_done, "the work to be done");
}

void counts_for_ever(bool /*wrong*/) {
  for (volatile long rounds = 0;;) rounds = rounds + 1;
}

void crashes_after_an_unlock(bool wrong) {
  int value = 1;
  const volatile int* volatile pointer = &value;
  on_threads(2, [&](int index) {
    std::unique_lock lock(first_lock);
    if (index == 0) pointer = nullptr;
    if (pointer == nullptr) return;
    if (wrong) lock.unlock();
    static_cast<void>(*pointer);
  });
}

}  // namespace

Scenarios thread_scenarios() {
  return {{"mutex", with<std::mutex>},
          {"recursive", with<std::recursive_timed_mutex>},
          {"rwlock", with<std::shared_mutex>},
          {"c11", with_c11_mutex},
          {"spin-lock", with_spin_lock},
          {"semaphore", with_semaphore},
          {"futex", futex_wakes_too_few},
          {"orders", opposite_orders},
          {"second-read", second_read_behind_a_writer},
          {"initialiser", initialiser_wants_a_lock},
          {"notify", notify_wakes_either},
          {"many", one_of_many},
          {"ends", thread_ends},
          {"sleep", sleeps_for_a_result},
          {"slow-answer", slow_answer},
          {"spinning-workers", workers_spin_for_a_producer},
          {"clock", watches_the_clock},
          {"polls", polls_for_ever},
          {"varies", prints_what_varies},
          {"spins", spins_with_no_call},
          {"counts", counts_for_ever},
          {"crash", crashes_after_an_unlock}};
}
