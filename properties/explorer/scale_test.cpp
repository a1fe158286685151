// What keeps a search small, and spreads or bounds a large one. This file is built with -O3.
#include <condition_variable>
#include <future>
#include <mutex>
#include <set>
#include <shared_mutex>

#include "explorer/uninstrumented.hpp"
#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

template <typename Work>
void on_threads(int count, const Work& work) {
  std::vector<std::thread> threads;
  while (std::ssize(threads) < count) threads.emplace_back([&work] { work(); });
  for (std::thread& thread : threads) thread.join();
}

template <typename Body>
std::uint64_t whole_search_of(Body body) {
  const ExploreResult result = explore(body);
  EXPECT_TRUE(result.exhaustive()) << result;
  return result.executions();
}

TEST(Spins, ALockHasOneExecutionForEachOrderOfItsThreads) {
  EXPECT_EQ(whole_search_of([] {
              std::atomic<int> next{0};
              std::atomic<int> serving{0};
              on_threads(5, [&] {
                const int ticket = next.fetch_add(1, kRelaxed);
                while (serving.load(kAcquire) != ticket) {
                }
                serving.store(ticket + 1, kRelease);
              });
            }),
            120U);
  EXPECT_EQ(whole_search_of([] {
              std::atomic<bool> taken{false};
              on_threads(4, [&] {
                while (taken.exchange(true, kAcquire)) {
                }
                taken.store(false, kRelease);
              });
            }),
            24U);
}

TEST(Spins, ARoundThatLeavesATraceIsNotIdle) {
  std::set<int> in_a_register;
  std::set<int> on_the_heap;
  const auto wait_for_two = [](const auto& note_failure) {
    std::atomic<int> stage{0};
    std::thread writer([&] { stage.store(1), stage.store(2); });
    for (int seen = stage.load(); seen != 2; seen = stage.load()) note_failure(seen);
    writer.join();
  };
  EXPECT_TRUE(passes([&] {
    int failures = 0;
    wait_for_two([&](int seen) { failures |= 1 << seen; });
    in_a_register.insert(+failures);
  }));
  EXPECT_TRUE(passes([&] {
    std::vector<int> failures(1);
    wait_for_two([&](int seen) { failures[0] |= 1 << seen; });
    on_the_heap.insert(failures[0]);
  }));
  EXPECT_EQ(in_a_register, (std::set{0, 1, 2, 3}));
  EXPECT_EQ(on_the_heap, in_a_register);
}

// Writing a global needs no register for its address, so the registers look the same after every round of a spin.
volatile bool global_note = false;

TEST(Spins, NorIsOneThatOnlyWritesAGlobal) {
  EXPECT_TRUE(fails(Verdict::assertion, "no round fails", [] {
    std::atomic<bool> ready{false};
    global_note = false;
    in_parallel([&] { ready.store(true); },
                [&] {
                  while (!ready.load()) global_note = true;
                });
    require(!global_note, "no round fails");
  }));
}

TEST(Spins, ARaceInAFailedRoundIsFound) {
  EXPECT_TRUE(fails(Verdict::data_race, "scale_test.cpp", [] {
    std::atomic<bool> ready{false};
    global_note = false;
    in_parallel([&] { ready.store(true, kRelaxed); },
                [&] {
                  while (!ready.load(kRelaxed) && !global_note) {
                  }
                },
                [&] {
                  // A scheduling point. Without it, the thread would do the write as soon as it is started.
                  static_cast<void>(ready.load(kRelaxed));
                  global_note = true;
                });
  }));
}

TEST(Spins, ThousandsOfRoundsBeforeASleepAreFewExecutions) {
  const auto body = [](bool notifies) {
    std::atomic<int> count{0};
    std::thread poster([&] {
      count.store(1);
      if (notifies) count.notify_one();
    });
    for (int round = 0; round < 10'000 && count.load(kRelaxed) == 0;) ++round;
    count.wait(0);
    poster.join();
  };
  const ExploreResult result = explore([&] { body(true); });
  EXPECT_TRUE(result.ok() && !result.exhaustive() && result.executions() < 100) << result;
  const ExploreResult hang = explore([&] { body(false); });
  EXPECT_EQ(hang.verdict(), Verdict::deadlock) << hang;
  EXPECT_EQ(explore([&] { body(false); }, {.replay = hang.schedule()}).verdict(), Verdict::deadlock);
}

TEST(Readers, EachIsBeforeOrAfterTheWriterAndNothingElseDiffers) {
  const auto body = [](bool is_exclusive) {
    std::shared_mutex mutex;
    int value = 0;
    const auto read = [&] {
      const std::shared_lock lock(mutex);
      require(value < 2, "it is small");
    };
    in_parallel([&] { on_threads(6, read); },
                [&] {
                  is_exclusive ? mutex.lock() : mutex.lock_shared();
                  value = 1;
                  is_exclusive ? mutex.unlock() : mutex.unlock_shared();
                });
  };
  EXPECT_EQ(whole_search_of([&] { body(true); }), 64U);
  EXPECT_TRUE(fails(Verdict::data_race, "scale_test.cpp", [&] { body(false); }));
}

TEST(Readers, AWaitingWriterKeepsNoReaderOut) {
  EXPECT_TRUE(passes([] {
    std::shared_mutex mutex;
    std::promise<void> has_read;
    const auto while_reading = [&](const auto& work) {
      const std::shared_lock lock(mutex);
      work();
    };
    in_parallel([&] { while_reading([&] { has_read.set_value(); }); },
                [&] { while_reading([&] { has_read.get_future().wait(); }); },
                [&] { const std::scoped_lock lock(mutex); });
  }));
}

TEST(Readers, ALockThatCanGiveUpStillExcludes) {
  std::set<bool> outcomes;
  EXPECT_TRUE(passes([&] {
    std::shared_mutex mutex;
    int value = 0;
    const std::jthread reader([&] { static_cast<void>(std::shared_lock{mutex}), require(value < 2, "it is small"); });
    std::this_thread::yield();
    const std::unique_lock lock(mutex, std::try_to_lock);
    if (lock) value = 1;
    outcomes.insert(lock.owns_lock());
  }));
  EXPECT_EQ(outcomes.size(), 2U);
}

template <typename Wait>
void hand_over(Wait wait) {
  std::mutex mutex;
  std::condition_variable changed;
  int stage = 0;
  std::thread setter([&] {
    static_cast<void>(std::scoped_lock{mutex}), stage = 1;
    static_cast<void>(std::scoped_lock{mutex}), stage = 2;
    changed.notify_one();
  });
  {
    std::unique_lock lock(mutex);
    wait(changed, lock, stage);
  }
  setter.join();
}

TEST(Waits, OneWithAPredicateNeedsNoSpuriousWakeUp) {
  const auto body = [] {
    hand_over([](auto& changed, auto& lock, const int& stage) { changed.wait(lock, [&] { return stage != 0; }); });
  };
  EXPECT_EQ(whole_search_of(body), explore(body, {.spurious_failures = 0}).executions());
}

TEST(Waits, UnlessItRemembersWhatChangesWhileItSleeps) {
  const auto body = [] {
    hand_over([](auto& changed, auto& lock, const int& stage) {
      const int first = stage;
      changed.wait(lock, [&] { return stage == 2 || stage != first; });
      require(stage == 2, "only the notification wakes it");
    });
  };
  EXPECT_TRUE(explore(body, {.spurious_failures = 0}).exhaustive());
  EXPECT_TRUE(fails(Verdict::assertion, "wakes spuriously", body));
}

TEST(Waits, AFutureThatNobodyFulfilsIsADeadlock) {
  EXPECT_TRUE(fails(Verdict::deadlock, "waits for a signal", [] {
    std::promise<int> promise;
    promise.get_future().wait();
  }));
}

TEST(Symmetry, TwinsTakeALockInOneOrder) {
  const auto body = [](bool locks) {
    std::mutex mutex;
    int count = 0;
    run_symmetric(6, [&] {
      const std::unique_lock lock = locks ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
      ++count;
    });
    require(count == 6, "each counted");
  };
  EXPECT_EQ(whole_search_of([&] { body(true); }), 1U);
  EXPECT_TRUE(fails(Verdict::data_race, "scale_test.cpp", [&] { body(false); }));
}

// To see every stage takes a preemption, and then a stale read of each but the last.
void see_every_stage(int stages) {
  std::atomic<int> stage{0};
  std::thread writer([&] {
    for (int next = 1; next <= stages; ++next) stage.store(next);
  });
  int seen = 0;
  for (int next = 1; next <= stages; ++next) seen += stage.load() == next ? 1 : 0;
  writer.join();
  require(seen != stages, "one is missed");
}

TEST(Preemptions, TheSearchIsCompleteUpToItsBoundAndSaysSo) {
  const ExploreResult too_few = explore([] { see_every_stage(3); }, {.max_preemptions = 2});
  EXPECT_TRUE(too_few.ok() && !too_few.exhaustive());
  EXPECT_THAT(text_of(too_few), HasSubstr("bounded search, complete up to 2 preemptions"));
  EXPECT_TRUE(fails(Verdict::assertion, "one is missed", [] { see_every_stage(3); }, {.max_preemptions = 3}));
}

void count_in_every_order(int threads, int rounds) {
  std::atomic<int> count{0};
  on_threads(threads, [&] {
    for (int round = 0; round < rounds; ++round) count.fetch_add(1, kRelaxed);
  });
}

TEST(Preemptions, AShallowBugDoesNotHideBehindMillionsOfExecutions) {
  const ExploreResult behind = explore(
      [] {
        std::atomic<bool> flag{false};
        std::thread setter([&] { flag.store(true); });
        require(!flag.load(), "it is not set yet");
        setter.join();
        count_in_every_order(4, 5);
      },
      {.max_executions = 100'000});
  EXPECT_EQ(behind.verdict(), Verdict::assertion) << behind;
}

TEST(Preemptions, ASearchThatCannotFinishSaysWhichBoundItCompleted) {
  const ExploreResult result = explore([] { count_in_every_order(3, 15); }, {.max_time = std::chrono::seconds(6)});
  EXPECT_TRUE(result.ok() && !result.exhaustive()) << result;
  EXPECT_THAT(text_of(result), ContainsRegex("stopped by the bound on time, and complete up to [0-9]+ preemption"));
}

TEST(Preemptions, TheRandomSearchFindsABugThatNeedsMany) {
  const auto body = [] {
    std::atomic<int> count{0};
    std::array<int, 2> odd{};
    const auto work = [&](int self) {
      for (int round = 0; round < 5; ++round) odd[self] += count.fetch_add(1, kRelaxed) % 2;
    };
    in_parallel([&] { work(0); }, [&] { work(1); });
    require(odd[0] != 0 && odd[1] != 0, "the threads do not take strict turns");
  };
  EXPECT_EQ(explore(body, at_random({}, 500'000)).verdict(), Verdict::assertion);
}

/// It has 90,090 executions. One that comes late in the search fails if `is_wrong`, and otherwise calls a library.
void take_turns(bool is_wrong) {
  std::atomic<int> count{0};
  std::array<int, 3> sums{};
  const auto work = [&](int self) {
    for (int round = 0; round < (self == 2 ? 5 : 4); ++round)
      sums[self] = sums[self] * 13 + count.fetch_add(1, kRelaxed);
  };
  in_parallel([&] { work(0); }, [&] { work(1); }, [&] { work(2); });
  if (sums[0] != ((2 * 13 + 5) * 13 + 8) * 13 + 11 || sums[1] != ((1 * 13 + 4) * 13 + 7) * 13 + 10) return;
  require(!is_wrong, "they do not take strict turns");
  uninstrumented_increment(count);
}

TEST(Jobs, TheResultIsTheSameForAnyNumber) {
  for (const bool is_wrong : {false, true}) {
    std::set<std::string> reports;
    for (const std::uint32_t jobs : {1, 3}) {
      const ExploreResult result = explore([&] { take_turns(is_wrong); }, {.name = "jobs", .jobs = jobs});
      EXPECT_EQ(result.ok(), !is_wrong) << result;
      EXPECT_EQ(result.warnings().size(), result.ok() ? 1U : 0U);
      EXPECT_TRUE(result.ok() ? result.executions() == 90'090 : result.executions() > 40'000) << result;
      const std::string text = text_of(result);
      reports.insert(text.substr(text.find(':'), text.find("Replay it") - text.find(':')));
    }
    EXPECT_EQ(reports.size(), 1U) << testing::PrintToString(reports);
  }
}

TEST(Jobs, ASearchThatIsCutShortSaysHowFarItGot) {
  const ExploreResult result = explore([] { count_in_every_order(3, 4); }, {.max_executions = 3465});
  EXPECT_THAT(text_of(result), ContainsRegex("That is roughly ([4-9]|[12][0-9])% of [0-9,]+ executions. To see more"));
  EXPECT_THAT(text_of(explore([] {}, {.jobs = 0})), HasSubstr("must be from 1 to 256"));
}

}  // namespace
}  // namespace ringside::scenarios
