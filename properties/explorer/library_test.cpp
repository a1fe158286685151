// The standard library under the explorer.
#include <semaphore.h>

#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <map>
#include <semaphore>
#include <set>
#include <shared_mutex>

#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

using namespace std::chrono_literals;

TEST(Library, MutexesOfEveryKindExclude) {
  const auto count_under = []<typename Mutex>() {
    Mutex mutex;
    int count = 0;
    const auto add = [&] {
      const std::scoped_lock lock(mutex);
      ++count;
    };
    in_parallel(add, add, add);
    require(count == 3, "no increment is lost");
  };
  EXPECT_EQ(explore([&] { count_under.operator()<std::mutex>(); }).executions(), 6U);
  EXPECT_TRUE(passes([&] { count_under.operator()<std::recursive_timed_mutex>(); }));
  EXPECT_TRUE(passes([&] { count_under.operator()<std::shared_timed_mutex>(); }));
}

TEST(Library, ReadersHoldASharedLockTogether) {
  EXPECT_TRUE(passes([] {
    std::shared_mutex mutex;
    const std::shared_lock outer(mutex);
    std::thread([&] { const std::shared_lock inner(mutex); }).join();
  }));
}

TEST(Library, OnlyARecursiveMutexCanBeEnteredAgain) {
  const auto twice = [](auto& mutex) {
    const std::scoped_lock outer(mutex);
    const std::scoped_lock inner(mutex);
  };
  EXPECT_TRUE(passes([&] {
    std::recursive_mutex mutex;
    in_parallel([&] { twice(mutex); }, [&] { twice(mutex); });
  }));
  EXPECT_TRUE(fails(Verdict::deadlock, "waits for itself to unlock mutex", [&] {
    std::mutex mutex;
    twice(mutex);
  }));
}

TEST(Library, LockingTwoMutexesTogetherNeverDeadlocks) {
  EXPECT_TRUE(passes([] {
    std::mutex left;
    std::mutex right;
    in_parallel([&] { const std::scoped_lock lock(left, right); }, [&] { const std::scoped_lock lock(right, left); });
  }));
}

TEST(Library, TimedWaitsBothSucceedAndTimeOut) {
  std::set<std::pair<bool, bool>> outcomes;
  EXPECT_TRUE(passes([&] {
    std::timed_mutex timed;
    std::mutex mutex;
    std::condition_variable changed;
    bool ready = false;
    const std::jthread other([&] {
      const std::scoped_lock busy(timed);
      const std::scoped_lock lock(mutex);
      ready = true;
      changed.notify_all();
    });
    const bool taken = std::unique_lock(timed, 1h).owns_lock();
    std::unique_lock lock(mutex);
    const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    const bool woken = changed.wait_for(lock, 1h, [&] { return ready; });
    require(woken || std::chrono::steady_clock::now() - start >= 1h, "a timeout takes its time");
    outcomes.emplace(taken, woken);
  }));
  EXPECT_EQ(outcomes.size(), 4U);
}

TEST(Library, NotifyOneMayWakeEitherSleeper) {
  EXPECT_TRUE(fails(Verdict::deadlock, "waits for a signal on changed", [] {
    std::mutex mutex;
    std::condition_variable changed;
    int turn = 0;
    const auto take_turn = [&](int own) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return turn == own; });
      ++turn;
      changed.notify_one();
    };
    in_parallel([&] { take_turn(1); }, [&] { take_turn(2); }, [&] { take_turn(0); });
  }));
}

TEST(Library, AtomicWaitWakesOnlyWhenNotified) {
  const auto hand_over = []<typename Flag>(Flag set, bool notifies) {
    std::atomic<Flag> flag{};
    int data = 0;
    const std::jthread writer([&] {
      data = 1;
      flag.store(set, kRelease);
      if (notifies) flag.notify_one();
    });
    flag.wait(Flag{}, kAcquire);
    require(data == 1, "the data is there");
  };
  EXPECT_TRUE(passes([&] { hand_over(1, true); }));
  EXPECT_TRUE(passes([&] { hand_over(true, true); }));
  EXPECT_TRUE(fails(Verdict::deadlock, "waits for a signal", [&] { hand_over(1, false); }));
}

TEST(Library, SemaphoresLatchesAndBarriersOrderTheirThreads) {
  EXPECT_TRUE(passes([] {
    std::binary_semaphore ready(0);
    std::latch done(2);
    int data = 0;
    in_parallel(
        [&] {
          data = 1;
          ready.release();
          done.count_down();
        },
        [&] {
          ready.acquire();
          done.arrive_and_wait();
          require(data == 1, "the data is there");
        });
  }));
  EXPECT_TRUE(passes([] {
    std::binary_semaphore never(0);
    require(!never.try_acquire_for(5s), "it times out");
  }));
  EXPECT_TRUE(passes([] {
    std::barrier meeting(2);
    std::array<int, 2> parts{};
    const auto meet = [&](int self) {
      parts[self] = 1;
      meeting.arrive_and_wait();
      require(parts[1 - self] == 1, "the other has arrived");
    };
    in_parallel([&] { meet(0); }, [&] { meet(1); });
  }));
  EXPECT_TRUE(passes([] {
    sem_t ready;
    sem_init(&ready, 0, 0);
    int data = 0;
    in_parallel([&] { data = 1, sem_post(&ready); },
                [&] { sem_wait(&ready), require(data == 1, "the data is there"); });
  }));
}

TEST(Library, FuturesStopTokensAndSharedPointersWork) {
  EXPECT_TRUE(
      passes([] { require(std::async(std::launch::async, [] { return 7; }).get() == 7, "the result arrives"); }));
  EXPECT_TRUE(passes([] {
    std::promise<int> promise;
    std::future<int> future = promise.get_future();
    const std::jthread thrower([&] { promise.set_exception(std::make_exception_ptr(std::runtime_error("no"))); });
    future.wait();
  }));
  EXPECT_TRUE(passes([] {
    const std::jthread worker([](const std::stop_token& token) {
      while (!token.stop_requested()) std::this_thread::sleep_for(1s);
    });
  }));
  EXPECT_TRUE(passes([] {
    std::shared_ptr<std::string> text = std::make_shared<std::string>(40, 'x');
    const std::jthread first([text] { require(text->size() == 40, "it is alive"); });
    const std::jthread second([text] { require(text->size() == 40, "it is alive"); });
    text.reset();
  }));
}

TEST(Library, CallOnceRunsOnceEvenAfterAThrow) {
  EXPECT_TRUE(passes([] {
    std::once_flag once;
    int attempts = 0;
    const auto call = [&] {
      try {
        std::call_once(once, [&] {
          if (++attempts == 1) throw std::runtime_error("first");
        });
        require(attempts == 2, "the second attempt is the last");
      } catch (const std::runtime_error&) {
        return;
      }
    };
    in_parallel(call, call, call);
  }));
}

TEST(Library, AStaticVariableIsInitialisedBeforeAnyThreadUsesIt) {
  EXPECT_TRUE(passes([] {
    std::atomic<int> turn{0};
    const auto use = [&] {
      for (int round = 0; round < 3; ++round) {
        static const std::map<int, std::string> names{{1, std::string(50, 'n')}};
        require(names.at(1).size() == 50, "it is whole");
      }
      turn.fetch_add(1);
    };
    in_parallel(use, use);
  }));
}

struct Tally {
  std::atomic<int>* total = nullptr;
  int own = 5;
  ~Tally() { total->fetch_add(own, kRelaxed); }
};
thread_local Tally tally;

TEST(Library, EachThreadHasFreshThreadLocalsThatAreDestroyedBeforeTheJoin) {
  EXPECT_TRUE(passes([] {
    std::atomic<int> total{0};
    std::array<std::thread::id, 2> ids;
    const auto work = [&](int self) {
      tally.total = &total;
      tally.own += self;
      ids[self] = std::this_thread::get_id();
    };
    in_parallel([&] { work(0); }, [&] { work(1); });
    require(total.load(kRelaxed) == 11 && ids[0] != ids[1], "each had its own");
  }));
}

TEST(Library, ThreadsMayNestDetachAndNumberThirtyOne) {
  EXPECT_TRUE(passes([] {
    std::atomic<int> count{0};
    const auto parent = [&] {
      count.fetch_add(1);
      std::thread([&] { count.fetch_add(1); }).join();
    };
    in_parallel(parent, parent);
    std::thread([own = std::make_unique<int>(1)] { ++*own; }).detach();
  }));
  const auto start = [](int threads) {
    std::vector<int> slots(threads);
    std::vector<std::jthread> started;
    started.reserve(threads);
    for (int& slot : slots) started.emplace_back([&slot] { slot = 1; });
  };
  EXPECT_TRUE(passes([&] { start(31); }));
  EXPECT_TRUE(fails(Verdict::error, "limit of 32 threads", [&] { start(32); }));
}

TEST(Library, AWeakCompareExchangeMayFailForNoReason) {
  const auto body = [] {
    std::atomic<int> word{0};
    int expected = 0;
    require(word.compare_exchange_weak(expected, 1), "it succeeds");
  };
#ifndef __clang__  // clang does not say that it is weak.
  EXPECT_TRUE(fails(Verdict::assertion, "fails spuriously", body));
#endif
  EXPECT_TRUE(explore(body, {.spurious_failures = 0}).exhaustive());
}

TEST(Library, ASixteenByteAtomicIsOneLocation) {
  struct alignas(16) Pair {
    long left;
    long right;
  };
  EXPECT_TRUE(passes([] {
    std::atomic<Pair> pair{Pair{0, 0}};
    const auto bump = [&] {
      for (Pair seen = pair.load(); !pair.compare_exchange_strong(seen, {seen.left + 1, seen.right - 1});) {
      }
    };
    in_parallel(bump, bump);
    require(pair.load().left == 2 && pair.load().right == -2, "both halves moved together");
  }));
}

}  // namespace
}  // namespace ringside::scenarios
