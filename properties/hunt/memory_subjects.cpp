// Atomics and data races, for a build with -fsanitize=thread.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <future>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "hunt/subject.hpp"

int payload = 0;
std::atomic<int> left_flag{0};
std::atomic<int> right_flag{0};

namespace {

constexpr std::memory_order kRelaxed = std::memory_order_relaxed;
constexpr std::memory_order kAcquire = std::memory_order_acquire;
constexpr std::memory_order kRelease = std::memory_order_release;

template <typename... Bodies>
void together(Bodies... bodies) {
  const std::array threads{std::jthread(bodies)...};
}

void publishes_an_atomic(bool wrong) {
  together([&] { left_flag.store(1, kRelaxed), right_flag.store(1, wrong ? kRelaxed : kRelease); },
           [] {
             while (right_flag.load(kAcquire) == 0) continue;
             expect(left_flag.load(kRelaxed) == 1, "the published value");
           });
}

void publishes_by_fences(bool wrong) {
  together([] { payload = 1, std::atomic_thread_fence(kRelease), left_flag.store(1, kRelaxed); },
           [&] {
             if (left_flag.load(kRelaxed) == 0) return;
             if (!wrong) std::atomic_thread_fence(kAcquire);
             expect(payload == 1, "the payload");
           });
}

// A read-modify-write continues a release sequence, but another thread's store ends it.
void release_sequence(bool wrong) {
  // Both share one 8-byte word, for which the race detector remembers only a few accesses.
  static struct alignas(8) {
    int letter;
    std::atomic<int> flag;
  } box;
  together([] { box.letter = 1, box.flag.store(1, kRelease); },
           [&] {
             if (box.flag.load(kRelaxed) == 1)
               wrong ? box.flag.store(2, kRelaxed) : void(box.flag.fetch_add(1, kRelaxed));
           },
           [] { expect(box.flag.load(kAcquire) != 2 || box.letter == 1, "the payload"); });
}

template <bool UsesFences>
void store_buffering(bool wrong) {
  std::array<int, 2> seen{};
  const auto side = [&](std::atomic<int>& own, std::atomic<int>& other, int& result) {
    const bool is_strong = !wrong && !UsesFences;
    is_strong ? own.store(1) : own.store(1, kRelease);
    if (UsesFences)
      wrong ? std::atomic_thread_fence(std::memory_order_acq_rel) : std::atomic_thread_fence(std::memory_order_seq_cst);
    result = is_strong ? other.load() : other.load(kAcquire);
  };
  together([&] { side(left_flag, right_flag, seen[0]); }, [&] { side(right_flag, left_flag, seen[1]); });
  expect(seen[0] + seen[1] != 0, "one to see the other");
}

// When wrong, only one side has a fence, and the other counts on its load being seq_cst.
void store_then_seq_cst_load(bool wrong) {
  std::array<int, 2> seen{};
  const auto side = [&](std::atomic<int>& own, std::atomic<int>& other, bool has_fence) {
    own.store(1, kRelease);
    if (has_fence) std::atomic_thread_fence(std::memory_order_seq_cst);
    return other.load();
  };
  together([&] { seen[0] = side(left_flag, right_flag, true); },
           [&] { seen[1] = side(right_flag, left_flag, !wrong); });
  expect(seen[0] + seen[1] != 0, "one to see the other");
}

void exchanges_once(bool wrong) {
  int expected = 0;
  expect(wrong ? left_flag.compare_exchange_weak(expected, 1) : left_flag.compare_exchange_strong(expected, 1),
         "success");
}

// Read-read coherence: an acquirer cannot read an older value than the releaser did. When wrong, there is no release.
void coherence(bool wrong) {
  together([] { left_flag.store(1, kRelaxed), left_flag.store(2, kRelaxed); },
           [&] {
             const int first = left_flag.load(kRelaxed);
             const int second = left_flag.load(kRelaxed);
             expect(second >= first, "no older value");
             right_flag.store(second, wrong ? kRelaxed : kRelease);
           },
           [] {
             const int told = right_flag.load(kAcquire);
             expect(left_flag.load(kRelaxed) >= told, "nothing older than it was told of");
           });
}

void writes_under_a_shared_lock(bool wrong) {
  std::shared_mutex mutex;
  const auto write = [&] {
    wrong ? mutex.lock_shared() : mutex.lock();
    ++payload;
    wrong ? mutex.unlock_shared() : mutex.unlock();
  };
  together(write, write, [&] { expect((static_cast<void>(std::shared_lock(mutex)), payload >= 0), "a count"); });
}

void frees_too_early(bool wrong) {
  std::shared_ptr<std::vector<int>> shared = std::make_shared<std::vector<int>>(8, 1);
  std::array<int, 8> copy{};
  const std::jthread reader([&copy, data = shared->data(), size = shared->size(), kept = wrong ? nullptr : shared] {
    std::memcpy(copy.data(), data, size * sizeof(int));
  });
  shared.reset();
}

// Each kind of synchronisation here orders the accesses to the payload, and reuse of memory is not a race.
void every_other_order(bool /*wrong*/) {
  sem_t posted;
  sem_init(&posted, 0, 0);
  together([&] { ++payload, sem_post(&posted); }, [&] { sem_wait(&posted), ++payload; });
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0, "a pipe");
  char byte = 0;
  together([&] { ++payload, expect(write(ends[1], "!", 1) == 1, "a write"); },
           [&] { expect(read(ends[0], &byte, 1) == 1 && ++payload == 4, "a read"); });
  std::once_flag once;
  const auto initialise = [&] {
    static const std::vector<int> table(4, 7);
    std::call_once(once, [] { ++payload; });
    expect(table[3] == 7 && payload == 5, "both initialisers");
  };
  together(initialise, initialise);
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 2);
  together([&] { ++payload, pthread_barrier_wait(&barrier); }, [&] { pthread_barrier_wait(&barrier), ++payload; });
  std::promise<void> promise;
  together([&] { ++payload, promise.set_value(); },
           [future = promise.get_future().share()] { future.wait(), ++payload; });
  for (int count = 0; count < 3; ++count) std::thread([] { std::vector<int>(4).at(0) = 1; }).detach();
  const auto start_threads = [] {
    for (int count = 0; count < 3; ++count) std::thread([] {}).join();
  };
  together(start_threads, start_threads);
  usleep(1000);
}

void once_after_an_exception(bool /*wrong*/) {
  std::once_flag once;
  const auto attempt = [&] {
    try {
      std::call_once(once, [] {
        if (++payload < 3) throw std::exception();
      });
    } catch (const std::exception&) {
      left_flag.fetch_add(1, kRelaxed);
    }
  };
  together(attempt, attempt, attempt);
  expect(left_flag == 2, "two exceptions");
}

void half_written_pair(bool wrong) {
  static volatile int low = 0;
  static volatile int high = 0;
  together(
      [&] {
        (wrong ? low : high) = 1;
        (wrong ? high : low) = 1;
      },
      [] { expect(low == 0 || high == 1, "both halves"); });
}

}  // namespace

int main(int count, char** words) {
  Scenarios scenarios{{"publish", publishes_an_atomic},
                      {"fences", publishes_by_fences},
                      {"sequence", release_sequence},
                      {"buffering", store_buffering<false>},
                      {"fenced-buffering", store_buffering<true>},
                      {"store-load-fence", store_then_seq_cst_load},
                      {"weak-exchange", exchanges_once},
                      {"coherence", coherence},
                      {"shared-lock", writes_under_a_shared_lock},
                      {"free", frees_too_early},
                      {"orders", every_other_order},
                      {"once", once_after_an_exception},
                      {"pair", half_written_pair}};
  scenarios.merge(library_scenarios());
  return run_scenario(scenarios, count, words);
}
