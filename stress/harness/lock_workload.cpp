#include "harness/lock_workload.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <shared_mutex>

#include <ringside/ring.hpp>

#include "harness/run.hpp"
#include "harness/together.hpp"

namespace ringside::stress {
namespace {

using models::Verb;

/// Tests and then sets, with room for another thread in between.
class BrokenLock {
 public:
  void lock() {
    while (taken_.load()) std::this_thread::yield();
    std::this_thread::yield();
    taken_.store(true);
  }
  void unlock() { taken_.store(false); }

 private:
  std::atomic<bool> taken_{false};
};

struct Truth {
  int number = 0;
  std::atomic<int> exclusive_entries{0};
  std::atomic<int> readers{0};
  std::atomic<std::uint64_t> sure_waiters{0};
};

template <typename Mutex>
struct Watched {
  Truth truth;
  Mutex mutex;
};

struct Shared {
  Ring ring;
  WallClock::time_point origin = WallClock::now();
  Watched<std::mutex> plain{{0}};
  Watched<std::shared_mutex> readable{{1}};
  Watched<std::recursive_mutex> recursive{{2}};
  Watched<std::timed_mutex> timed{{3}};
  Watched<BrokenLock> broken{{4}};
};

// An obtain is logged after the lock is taken and a release before it is let go, so the ring's order is the true one.
class Worker {
 public:
  Worker(Shared& shared, int index, Dice dice) : shared_(shared), index_(index), dice_(dice) {}

  void operate(bool with_broken_lock) {
    switch (dice_.below(with_broken_lock ? 12 : 9)) {
      case 0: return hold(shared_.plain);
      case 1: return try_to_hold(shared_.plain);
      case 2: return hold(shared_.readable);
      case 3:
      case 4: return read(shared_.readable);
      case 5: return hold_twice(shared_.recursive);
      case 6: return hold(shared_.timed);
      case 7:
      case 8: return hold_or_give_up(shared_.timed);
      default: return hold(shared_.broken);
    }
  }

  std::vector<Witness> witnesses() && { return std::move(witnesses_); }

 private:
  std::uint64_t log(Verb verb, const Truth& lock) {
    Ring::Claim claim = shared_.ring.claim();
    const std::uint64_t position = claim.position();
    const std::int64_t verb_and_lock = std::int64_t{static_cast<std::uint8_t>(verb)} << 8 | lock.number;
    std::move(claim).publish({{},
                              Ticks{(WallClock::now() - shared_.origin).count()},
                              Ticks{verb_and_lock},
                              static_cast<ThreadId>(index_ + 1)});
    return position;
  }

  void bear_witness(Truth& lock, int depth) {
    dice_.maybe_stall(4);
    const std::uint64_t sure_waiters = lock.sure_waiters.load();
    const bool had_company = lock.exclusive_entries.load() != depth || (depth != 0 && lock.readers.load() != 0);
    witnesses_.push_back({log(Verb::mark, lock), depth, sure_waiters, had_company});
  }

  void enter(Truth& lock) {
    log(Verb::obtain, lock);
    ++lock.exclusive_entries;
  }

  template <typename Mutex>
  void acquire(Watched<Mutex>& lock) {
    const std::uint64_t bit = std::uint64_t{1} << index_;
    log(Verb::wait, lock.truth);
    lock.truth.sure_waiters |= bit;
    lock.mutex.lock();
    lock.truth.sure_waiters &= ~bit;
    enter(lock.truth);
  }

  template <typename Mutex>
  void release(Watched<Mutex>& lock) {
    --lock.truth.exclusive_entries;
    log(Verb::release, lock.truth);
    lock.mutex.unlock();
  }

  template <typename Mutex>
  void hold(Watched<Mutex>& lock) {
    acquire(lock);
    bear_witness(lock.truth, 1);
    release(lock);
  }

  template <typename Mutex>
  void use_if_taken(Watched<Mutex>& lock, bool taken) {
    if (!taken) return;
    enter(lock.truth);
    bear_witness(lock.truth, 1);
    release(lock);
  }

  void try_to_hold(Watched<std::mutex>& lock) { use_if_taken(lock, lock.mutex.try_lock()); }

  void hold_twice(Watched<std::recursive_mutex>& lock) {
    acquire(lock);
    acquire(lock);
    bear_witness(lock.truth, 2);
    release(lock);
    release(lock);
  }

  void hold_or_give_up(Watched<std::timed_mutex>& lock) {
    log(Verb::wait, lock.truth);
    // On the system clock, because g++ 12's ThreadSanitizer does not know the call behind try_lock_for.
    const bool taken =
        lock.mutex.try_lock_until(std::chrono::system_clock::now() + std::chrono::microseconds(dice_.below(50)));
    if (!taken) log(Verb::cancel, lock.truth);
    use_if_taken(lock, taken);
  }

  void read(Watched<std::shared_mutex>& lock) {
    log(Verb::wait_shared, lock.truth);
    const std::shared_lock reading(lock.mutex);
    log(Verb::obtain_shared, lock.truth);
    ++lock.truth.readers;
    bear_witness(lock.truth, 0);
    --lock.truth.readers;
    log(Verb::release_shared, lock.truth);
  }

  Shared& shared_;
  int index_;
  Dice dice_;
  std::vector<Witness> witnesses_;
};

}  // namespace

Recording record_lock_workload(WorkloadShape shape, std::uint64_t seed, std::uint64_t round) {
  Shared shared{Ring(shape.capacity)};
  std::vector<std::vector<Witness>> witnesses(shape.threads);
  run_together(shape.threads, [&](int index) {
    Worker worker(shared, index, Dice(seed, round, index));
    for (std::uint64_t left = shape.capacity / kEventsPerOperation / shape.threads; left != 0; --left)
      worker.operate(shape.with_broken_lock);
    witnesses[index] = std::move(worker).witnesses();
  });

  Recording recording{.counters = shared.ring.counters()};
  for (const std::vector<Witness>& part : witnesses)
    recording.witnesses.insert(recording.witnesses.end(), part.begin(), part.end());
  std::int64_t time = 0;
  shared.ring.visit([&](const Sample& sample, std::uint64_t) {
    time = std::max(time + 1, raw(sample.start));
    const Verb verb = static_cast<Verb>(raw(sample.duration) >> 8);
    recording.script.steps.push_back({.time = time,
                                      .thread = static_cast<int>(sample.thread),
                                      .verb = verb,
                                      .subject = static_cast<int>(raw(sample.duration) & 0xFF),
                                      .site = verb == Verb::mark ? std::optional(1) : std::nullopt});
  });
  return recording;
}

}  // namespace ringside::stress
