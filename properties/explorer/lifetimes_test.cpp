// Memory and locks that are used outside their lives.
#include <malloc.h>
#include <sys/mman.h>

#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

struct Completion {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_done = false;
};

void wait_for_worker(std::thread& worker, bool notifies_under_lock) {
  Completion completion;
  worker = std::thread([&completion, notifies_under_lock] {
    std::unique_lock lock(completion.mutex);
    completion.is_done = true;
    if (!notifies_under_lock) lock.unlock();
    completion.changed.notify_one();
  });
  std::unique_lock lock(completion.mutex);
  completion.changed.wait(lock, [&] { return completion.is_done; });
}

TEST(Lifetimes, AConditionVariableOnTheStackMustOutliveItsNotify) {
  const auto body = [](bool notifies_under_lock) {
    std::thread worker;
    wait_for_worker(worker, notifies_under_lock);
    worker.join();
  };
  EXPECT_TRUE(passes([&] { body(true); }));
  EXPECT_TRUE(fails(Verdict::use_after_free, "lifetimes_test.cpp", [&] { body(false); }));
}

TEST(Lifetimes, ALockMustBeConstructedAndNotYetDestroyed) {
  EXPECT_TRUE(fails(Verdict::invalid_access, "before it is constructed", [] {
    const std::unique_ptr mutex = std::make_unique_for_overwrite<pthread_mutex_t>();
    pthread_mutex_lock(mutex.get());
  }));
  EXPECT_TRUE(fails(Verdict::use_after_free, "after it was destroyed", [] {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_destroy(&mutex);
    pthread_mutex_lock(&mutex);
  }));
  EXPECT_TRUE(fails(Verdict::data_race, "mutex", [] {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    in_parallel([&] { pthread_mutex_init(&mutex, nullptr); }, [&] { pthread_mutex_lock(&mutex); });
  }));
}

TEST(Lifetimes, TheLocalsOfAnEndedThreadAreDead) {
  EXPECT_TRUE(fails(Verdict::use_after_free, "thread has ended", [] {
    std::atomic<int*> escaped{nullptr};
    std::thread([&] {
      int local = 1;
      std::atomic_ref(local).store(2);
      escaped.store(&local);
    }).join();
    require(std::atomic_ref(*escaped.load()).load() == 2, "it is unchanged");
  }));
}

TEST(Lifetimes, AnUnmappedPageIsDeadAndItsNeighbourLives) {
  const auto use_after_unmap = [](std::size_t offset) {
    char* const pages =
        static_cast<char*>(mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::atomic_ref(pages[offset]).store(1);
    munmap(pages, 4096);
    std::atomic_ref(pages[offset]).store(2);
    munmap(pages + 4096, 4096);
  };
  EXPECT_TRUE(passes([&] { use_after_unmap(4096); }));
  EXPECT_TRUE(fails(Verdict::use_after_free, "was freed", [&] { use_after_unmap(4095); }));
}

TEST(Lifetimes, AnAccessMustStayInsideItsBlock) {
  const auto write_at = [](std::ptrdiff_t index) {
    std::vector<int> numbers(5);
    require(malloc_usable_size(numbers.data()) == 20, "the block has no slack");
    *(numbers.data() + index) = 1;
  };
  EXPECT_TRUE(passes([&] { write_at(4); }));
  EXPECT_TRUE(fails(Verdict::invalid_access, "past the end of a heap block of 20 bytes", [&] { write_at(5); }));
  EXPECT_TRUE(fails(Verdict::invalid_access, "before the start", [&] { write_at(-1); }));
}

TEST(Lifetimes, ABlockMustBePublishedEvenWhenNothingIsInIt) {
  const auto hand_over = [](std::memory_order order) {
    std::atomic<int*> block{nullptr};
    in_parallel([&] { block.store(new int, order); },
                [&] {
                  if (int* const number = block.load(kAcquire)) *number = 1;
                });
    delete block.load();
  };
  EXPECT_TRUE(passes([&] { hand_over(kRelease); }));
  EXPECT_TRUE(fails(Verdict::data_race, "after the allocation.*thread 1 allocates", [&] { hand_over(kRelaxed); }));
}

TEST(Lifetimes, AnAtomicMustBeWrittenBeforeItIsRead) {
  const auto publish = [](std::memory_order order) {
    const std::unique_ptr word = std::make_unique_for_overwrite<long>();
    std::atomic<bool> is_set{false};
    in_parallel(
        [&] {
          std::atomic_ref(*word).store(1, kRelaxed);
          is_set.store(true, order);
        },
        [&] {
          if (is_set.load(kAcquire)) static_cast<void>(std::atomic_ref(*word).load(kRelaxed));
        });
  };
  EXPECT_TRUE(passes([&] { publish(kRelease); }));
  EXPECT_TRUE(fails(Verdict::invalid_access, "nothing has written", [&] { publish(kRelaxed); }));
}

TEST(Lifetimes, ALeakIsAWarningUnlessItIsAskedToFail) {
  const auto leak = [] { const std::atomic<int*> lost{new int(1)}; };
  const ExploreResult result = explore(leak);
  EXPECT_TRUE(result.exhaustive());
  EXPECT_THAT(result.warnings(),
              testing::ElementsAre(testing::ContainsRegex("4 bytes is never freed.*lifetimes_test.cpp")));
  EXPECT_TRUE(fails(Verdict::leak, "allocates it at lifetimes_test.cpp", leak, {.fail_on_leak = true}));
  EXPECT_TRUE(passes([] { std::thread([own = std::make_unique<int>(1)] { ++*own; }).join(); }, {.fail_on_leak = true}));
}

}  // namespace
}  // namespace ringside::scenarios
