#include <condition_variable>
#include <mutex>
#include <shared_mutex>

#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {
namespace {

template <bool kLowestForkFirst>
void dining_philosophers() {
  std::array<std::mutex, 3> forks;
  const auto dine = [&](int left, int right) {
    const std::scoped_lock first(forks[kLowestForkFirst ? std::min(left, right) : left]);
    const std::scoped_lock second(forks[kLowestForkFirst ? std::max(left, right) : right]);
  };
  in_parallel([&] { dine(0, 1); }, [&] { dine(1, 2); }, [&] { dine(2, 0); });
}

template <bool kChecksAgain>
void producer_and_consumers() {
  std::mutex mutex;
  std::condition_variable available;
  int items = 0;
  const auto consume = [&] {
    std::unique_lock lock(mutex);
    if (items == 0) available.wait(lock);
    if (kChecksAgain) available.wait(lock, [&] { return items != 0; });
    require(items-- > 0, "there is an item to take");
  };
  in_parallel(consume, consume, [&] {
    for (int item = 0; item < 2; ++item) {
      const std::scoped_lock lock(mutex);
      ++items;
      available.notify_one();
    }
  });
}

template <bool kSetsUnderTheLock>
void wake_up() {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> ready{false};
  in_parallel(
      [&] {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return ready.load(); });
      },
      [&] {
        std::unique_lock lock(mutex, std::defer_lock);
        if (kSetsUnderTheLock) lock.lock();
        ready.store(true);
        changed.notify_one();
      });
}

template <typename WriterLock>
void readers_and_writer() {
  std::shared_mutex mutex;
  int value = 0;
  const auto read = [&] {
    const std::shared_lock lock(mutex);
    require(value == 0 || value == 5, "the value was written");
  };
  in_parallel(read, read, [&] {
    const WriterLock lock(mutex);
    value = 5;
  });
}

template <bool kMarksContention>
void futex_lock() {
  std::atomic<int> state{0};  // 1 is taken, and 2 is taken with a waiter.
  int counter = 0;
  const auto add_one = [&] {
    if (int free = 0; !state.compare_exchange_strong(free, 1, kAcquire)) {
      while (state.exchange(kMarksContention ? 2 : 1, kAcquire) != 0) state.wait(kMarksContention ? 2 : 1, kRelaxed);
    }
    ++counter;
    if (state.exchange(0, kRelease) == 2) state.notify_one();
  };
  in_parallel(add_one, add_one);
  require(counter == 2, "no increment is lost");
}

}  // namespace

void add_blocking_checks(Checks& checks) {
  add_pair(checks, "philosophers", "Three philosophers, lowest fork first", dining_philosophers<true>,
           "Left fork first", dining_philosophers<false>, Verdict::deadlock);
  add_pair(checks, "producer-consumer", "A producer and two consumers", producer_and_consumers<true>,
           "`if` for `while` around the wait", producer_and_consumers<false>, Verdict::assertion);
  add_pair(checks, "wake-up", "A flag and a condition variable", wake_up<true>, "The flag is set outside the lock",
           wake_up<false>, Verdict::deadlock);
  add_pair(checks, "readers-writer", "A reader-writer lock", readers_and_writer<std::unique_lock<std::shared_mutex>>,
           "The writer takes it shared", readers_and_writer<std::shared_lock<std::shared_mutex>>, Verdict::data_race);
  add_pair(checks, "futex-lock", "A three-state lock on atomic::wait", futex_lock<true>,
           "A waiter does not mark itself", futex_lock<false>, Verdict::deadlock);
}

}  // namespace ringside::scenarios
