// Contention of each kind that the recorder has to trace to a line of the program's own.
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "subject_modes.hpp"

std::mutex queue_mutex;
mtx_t c11_mutex;
std::atomic<int> gate;

/// A mutex wrapper that the recorder cannot recognise by its names.
class Turnstile {
 public:
  [[gnu::noinline]] Turnstile() { broken_ = pthread_mutex_init(&mutex_, nullptr) != 0; }
  [[gnu::noinline]] void go_in() { broken_ = pthread_mutex_lock(&mutex_) != 0 || broken_; }
  [[gnu::noinline]] void go_out() {
    if (pthread_mutex_unlock(&mutex_) != 0) std::abort();
  }
  [[nodiscard]] bool has_waiter() const { return __atomic_load_n(&mutex_.__data.__lock, __ATOMIC_RELAXED) == 2; }

 private:
  pthread_mutex_t mutex_{};
  bool broken_ = false;
};

namespace {

constexpr useconds_t kHold = 30'000;

[[gnu::always_inline]] inline void look_up(Turnstile& turnstile) {
  turnstile.go_in();
  turnstile.go_out();
}

[[gnu::noinline]] void answer_query(Turnstile& turnstile) {
  look_up(turnstile);
  usleep(1);
}

[[gnu::noinline]] void compact(Turnstile& turnstile) {
  turnstile.go_in();
  const std::jthread client([&] { answer_query(turnstile); });
  while (!turnstile.has_waiter()) usleep(100);
  usleep(kHold / 10);
  turnstile.go_out();
}

void serve_connections() {
  for (int connection = 0; connection < 20; ++connection) compact(*std::make_unique<Turnstile>());
}

void keep_a_woken_thread_out() {
  std::condition_variable has_work;
  std::unique_lock lock(queue_mutex);
  bool is_asleep = false;
  const std::jthread worker([&] {
    std::unique_lock own(queue_mutex);
    is_asleep = true;
    has_work.wait(own);
  });
  while (!is_asleep) lock.unlock(), usleep(1000), lock.lock();
  has_work.notify_one();
  while (__atomic_load_n(&queue_mutex.native_handle()->__data.__lock, __ATOMIC_RELAXED) != 2) usleep(100);
  usleep(kHold);
  lock.unlock();
}

[[gnu::noinline]] void await_the_gate() {
  while (gate == 0) syscall(SYS_futex, &gate, FUTEX_WAIT_PRIVATE, 0, nullptr);
}

[[gnu::noinline]] void open_the_gate() {
  const std::jthread sleeper(await_the_gate);
  while (syscall(SYS_futex, &gate, FUTEX_WAKE_PRIVATE, 1) != 1) usleep(kHold);
  gate = 1;
  syscall(SYS_futex, &gate, FUTEX_WAKE_PRIVATE, 1);
}

void use_c11() {
  static_cast<void>(mtx_init(&c11_mutex, mtx_plain));
  const auto work = [](void* /*unused*/) { return mtx_lock(&c11_mutex) + mtx_unlock(&c11_mutex); };
  thrd_t thread{};
  if (thrd_create(&thread, work, nullptr) == thrd_success) static_cast<void>(thrd_join(thread, nullptr));
  work(nullptr);
}

/// Takes one lock at first, and another a second later.
void run_in_two_phases() {
  queue_mutex.lock();
  queue_mutex.unlock();
  static_cast<void>(mtx_init(&c11_mutex, mtx_plain));
  sleep(1);
  for (int turn = 0; turn < 100; ++turn)
    usleep(static_cast<useconds_t>(5000 + mtx_lock(&c11_mutex) + mtx_unlock(&c11_mutex)));
}

}  // namespace

int main(int count, char** words) {
  return run_mode(count, words,
                  {{"wrapped", serve_connections},
                   {"woken", keep_a_woken_thread_out},
                   {"futex", open_the_gate},
                   {"c11", use_c11},
                   {"phases", run_in_two_phases}});
}
