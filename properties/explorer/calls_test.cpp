// Calls of the C library and the kernel: each is modelled, refused, or warned of.
#include <immintrin.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include <cstring>
#include <ctime>
#include <future>
#include <map>
#include <mutex>
#include <shared_mutex>

#include <oneapi/tbb/cache_aligned_allocator.h>

#include "explorer/uninstrumented.hpp"
#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

TEST(Calls, OneThatIsNotKnownIsNamedAndTheSearchIsNotCalledComplete) {
  const ExploreResult result = explore([] {
    std::atomic<int> count{0};
    uninstrumented_increment(count);
    require(count.load() == 1, "it counted");
  });
  EXPECT_TRUE(result.ok());
  EXPECT_THAT(result.warnings(), testing::ElementsAre(testing::ContainsRegex(
                                     "uninstrumented_increment.* is not instrumented.* at calls_test.cpp:[0-9]+")));
  EXPECT_THAT(text_of(result), testing::Not(testing::HasSubstr("complete")));
}

}  // namespace

// Weak, so that the call goes through the GOT, as one from another file does.
[[gnu::weak, gnu::section("of_its_own")]] void increment_elsewhere(int& count) { ++count; }

namespace {

TEST(Calls, AFunctionOfTheCheckIsNoLibraryWhereverItLies) {
  EXPECT_THAT(text_of(explore([] {
                int count = 0;
                increment_elsewhere(count);
              })),
              testing::EndsWith("complete\n"));
}

TEST(Calls, OneThatBlocksOutsideTheModelIsRefusedWithItsLine) {
  EXPECT_TRUE(fails(Verdict::error, "poll cannot be modelled.*calls_test.cpp:[0-9]+", [] { poll(nullptr, 0, -1); }));
  EXPECT_TRUE(fails(Verdict::error, "system call [0-9]+ cannot be modelled", [] { syscall(SYS_pause); }));
}

TEST(Calls, TheCompiledPartsOfLibrariesStillRace) {
  EXPECT_TRUE(fails(Verdict::data_race, "text", [] {
    std::array<char, 8> text{"one"};
    in_parallel([&] { text[1] = 'w'; }, [&] { require(std::strlen(text.data()) == 3, "it is as long"); });
  }));
  EXPECT_TRUE(fails(Verdict::data_race, "calls_test.cpp", [] {
    std::map<int, int> table{{1, 1}, {2, 2}};
    in_parallel([&] { table[3] = 3; }, [&] { require(table.contains(1), "it stays"); });
  }));
}

TEST(Calls, OneTbbAllocatesFromTheBodysHeap) {
  const auto use = [](bool is_freed) {
    tbb::cache_aligned_allocator<int> allocator;
    int* const block = allocator.allocate(1);
    if (is_freed) allocator.deallocate(block, 1);
    *block = 1;
    allocator.deallocate(block, 1);
  };
  use(false);
  EXPECT_THAT(explore([&] { use(false); }).warnings(), testing::IsEmpty());
  EXPECT_TRUE(fails(Verdict::use_after_free, "frees new@", [&] { use(true); }));
}

TEST(Calls, C11ThreadsAreModelled) {
  struct Counter {
    mtx_t mutex;
    int count;
    bool locks;
  };
  const auto count_twice = [](bool locks) {
    Counter counter{.mutex = {}, .count = 0, .locks = locks};
    mtx_init(&counter.mutex, mtx_plain);
    const thrd_start_t add = [](void* argument) {
      Counter& shared = *static_cast<Counter*>(argument);
      if (shared.locks) mtx_lock(&shared.mutex);
      ++shared.count;
      return shared.locks ? mtx_unlock(&shared.mutex) : 0;
    };
    thrd_t other{};
    thrd_create(&other, add, &counter);
    add(&counter);
    thrd_join(other, nullptr);
    mtx_destroy(&counter.mutex);
  };
  EXPECT_EQ(explore([&] { count_twice(true); }).executions(), 2U);
  EXPECT_TRUE(fails(Verdict::data_race, "counter.count", [&] { count_twice(false); }));
}

TEST(Calls, AnAtomicOfAnySizeKeepsItsOrder) {
  using Triple = std::array<int, 3>;
  const auto publish = [](std::memory_order order) {
    std::atomic<Triple> triple{Triple{}};
    int data = 0;
    in_parallel(
        [&] {
          data = 1;
          triple.store({1, 2, 3}, order);
        },
        [&] {
          Triple seen{1, 2, 3};
          if (triple.compare_exchange_strong(seen, {4, 5, 6}, kAcquire)) ++data;
          require(seen[2] == 3 * seen[0], "it is whole");
        });
  };
  EXPECT_TRUE(passes([&] { publish(kRelease); }));
  EXPECT_TRUE(fails(Verdict::data_race, "data", [&] { publish(kRelaxed); }));
}

void wake_sleepers(int sleepers, int count, std::uint32_t bitset) {
  std::atomic<int> word{0};
  std::vector<std::jthread> threads;
  threads.reserve(sleepers);
  for (int sleeper = 0; sleeper < sleepers; ++sleeper)
    threads.emplace_back(
        [&word, sleeper] { syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, nullptr, nullptr, 1U << sleeper); });
  word.store(1);
  syscall(SYS_futex, &word, FUTEX_WAKE_BITSET, count, nullptr, nullptr, bitset);
}

TEST(Calls, AFutexWakesOnlyAsManyAsAskedAndOnlyThoseOfItsBitset) {
  EXPECT_TRUE(passes([] { wake_sleepers(2, 2, ~0U); }));
  EXPECT_TRUE(fails(Verdict::deadlock, "waits for a signal on word", [] { wake_sleepers(3, 2, ~0U); }));
  EXPECT_TRUE(passes([] { wake_sleepers(2, 9, 3); }));
  EXPECT_TRUE(fails(Verdict::deadlock, "thread 2 waits for a signal", [] { wake_sleepers(2, 9, 1); }));
}

TEST(Calls, ASecondSharedLockHangsBehindAWriterWhereWritersGoFirst) {
  const auto read_twice = [](pthread_rwlock_t lock) {
    const std::jthread writer([&] { pthread_rwlock_wrlock(&lock), pthread_rwlock_unlock(&lock); });
    pthread_rwlock_rdlock(&lock);
    pthread_rwlock_rdlock(&lock);
    pthread_rwlock_unlock(&lock);
    pthread_rwlock_unlock(&lock);
  };
  EXPECT_TRUE(passes([&] { read_twice(PTHREAD_RWLOCK_INITIALIZER); }));
  EXPECT_TRUE(fails(Verdict::deadlock, "waits behind the writer",
                    [&] { read_twice(PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP); }));
  EXPECT_TRUE(fails(Verdict::deadlock, "a shared_mutex that it holds", [] {
    std::shared_mutex mutex;
    const std::shared_lock outer(mutex);
    const std::shared_lock inner(mutex);
  }));
}

TEST(Calls, ReadersAndNotificationsOrderNothing) {
  EXPECT_TRUE(fails(Verdict::data_race, "hits", [] {
    std::shared_mutex mutex;
    int hits = 0;
    std::atomic<bool> has_left{false};
    in_parallel(
        [&] {
          mutex.lock_shared(), ++hits, mutex.unlock_shared();
          has_left.store(true, kRelaxed);
        },
        [&] {
          if (has_left.load(kRelaxed)) mutex.lock_shared(), ++hits, mutex.unlock_shared();
        });
  }));
  EXPECT_TRUE(fails(Verdict::data_race, "data",
                    [] {
                      std::mutex mutex;
                      std::condition_variable changed;
                      int data = 0;
                      std::unique_lock lock(mutex);
                      const std::jthread notifier([&] {
                        mutex.lock(), mutex.unlock();
                        data = 1;
                        changed.notify_one();
                      });
                      changed.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions): the check allows none.
                      ++data;
                    },
                    {.spurious_failures = 0}));
}

TEST(Calls, AnErrorCheckingMutexReportsItsMisuse) {
  EXPECT_TRUE(passes([] {
    pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    require(pthread_mutex_unlock(&mutex) == EPERM, "it is not held");
    pthread_mutex_lock(&mutex);
    require(pthread_mutex_lock(&mutex) == EDEADLK, "it is held");
    pthread_mutex_unlock(&mutex);
  }));
}

TEST(Calls, ABarrierOrdersItsThreadsAndPicksOne) {
  const auto meet = [](unsigned count) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, count);
    std::array<int, 2> parts{};
    int picked = 0;
    const auto work = [&](int self) {
      parts[self] = 1;
      if (pthread_barrier_wait(&barrier) != 0) ++picked;
      require(parts[1 - self] == 1, "the other has arrived");
    };
    in_parallel([&] { work(0); }, [&] { work(1); });
    require(picked == 1, "one is picked");
    pthread_barrier_destroy(&barrier);
  };
  EXPECT_TRUE(passes([&] { meet(2); }));
  EXPECT_TRUE(fails(Verdict::deadlock, "barrier", [&] { meet(3); }));
}

TEST(Calls, PthreadExitUnwindsAndGivesItsResult) {
  EXPECT_TRUE(passes([] {
    int flag = 0;
    pthread_t thread{};
    pthread_create(
        &thread, nullptr,
        [](void* argument) -> void* {
          const std::unique_ptr<int, void (*)(int*)> setter(static_cast<int*>(argument),
                                                            [](int* target) { *target = 1; });
          pthread_exit(argument);
        },
        &flag);
    void* result = nullptr;
    pthread_join(thread, &result);
    require(result == &flag && flag == 1, "its destructors ran");
  }));
}

TEST(Calls, ExitEndsTheExecutionAndItsStatusIsTheVerdict) {
  const auto exit_with = [](int status) {
    std::mutex mutex;
    const std::scoped_lock lock(mutex);
    std::thread([&] { mutex.lock(); }).detach();
    std::exit(status);
  };
  EXPECT_TRUE(passes([&] { exit_with(0); }));
  EXPECT_TRUE(fails(Verdict::crash, "exits with status 3", [&] { exit_with(3); }));
}

TEST(Calls, TheNumberOfAJoinedThreadIsUsedAgain) {
  EXPECT_TRUE(passes([] {
    int count = 0;
    for (int round = 0; round < 50; ++round) in_parallel([&] { ++count; }, [] {});
    require(count == 50, "each ran");
  }));
}

TEST(Calls, AnExceptionPassesThroughAFutureWithNoRace) {
  EXPECT_TRUE(passes([] {
    std::future<void> future = std::async(std::launch::async, [] { throw std::vector<int>(1, 7); });
    try {
      future.get();
    } catch (const std::vector<int>& thrown) {
      require(thrown[0] == 7, "it is whole");
    }
  }));
}

TEST(Calls, TimeIsSimulated) {
  EXPECT_TRUE(passes([] {
    const std::time_t start = std::time(nullptr);
    sleep(3600);
    const std::atomic<std::time_t> passed{std::time(nullptr) - start};
    require(passed.load() == 3600, "an hour has passed");
  }));
}

template <typename Fence>
void store_then_load(Fence fence) {
  std::array<std::atomic<int>, 2> flags{};
  std::array<int, 2> seen{};
  const auto work = [&](int self) {
    flags[self].store(1, kRelaxed);
    fence();
    seen[self] = flags[1 - self].load(kRelaxed);
  };
  in_parallel([&] { work(0); }, [&] { work(1); });
  require(seen[0] + seen[1] != 0, "one sees the other");
}

TEST(Calls, TheProcessorsFenceIsAFence) {
  EXPECT_TRUE(passes([] { store_then_load([] { _mm_mfence(); }); }));
  EXPECT_TRUE(passes([] { store_then_load([] { asm volatile("mfence" ::: "memory"); }); }));
  EXPECT_TRUE(fails(Verdict::assertion, "one sees the other", [] {
    store_then_load([] { asm volatile("" ::: "memory"); });
  }));
}

}  // namespace
}  // namespace ringside::scenarios
