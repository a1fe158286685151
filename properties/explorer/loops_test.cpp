// Spins end without annotation, and bounded loops are not taken for them.
#include <condition_variable>
#include <mutex>
#include <set>

#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

using namespace std::chrono_literals;

TEST(Loops, EveryRoundOfABoundedLoopCanBeTheOneThatSeesTheStore) {
  std::set<int> rounds;
  const ExploreResult result = explore([&] {
    std::atomic<bool> flag{false};
    std::thread writer([&] { flag.store(true); });
    int round = 0;
    while (round < 100 && !flag.load()) ++round;
    writer.join();
    rounds.insert(round);
  });
  EXPECT_TRUE(result.exhaustive()) << result;
  EXPECT_EQ(result.executions(), 101U);
  EXPECT_EQ(rounds.size(), 101U);
}

TEST(Loops, ABugAfterABoundedLoopGivesUpIsFound) {
  EXPECT_TRUE(fails(Verdict::assertion, "it did not give up", [] {
    std::atomic<bool> flag{false};
    const std::jthread writer([&] { flag.store(true); });
    int round = 0;
    while (round < 20 && !flag.load()) ++round;
    require(round < 20, "it did not give up");
  }));
}

TEST(Loops, AVeryLongBoundedLoopEndsAndTheResultSaysThatItWasCut) {
  const ExploreResult result = explore([] {
    const std::atomic<int> never{0};
    int round = 0;
    while (round < 100'000 && never.load() == 0) ++round;
    require(round == 100'000, "it ran out");
  });
  EXPECT_TRUE(result.ok() && !result.exhaustive());
  EXPECT_THAT(text_of(result), testing::HasSubstr("a loop of more than"));
}

TEST(Loops, ASpinThatCountsOrRemembersStillEnds) {
  std::set<int> last_values;
  EXPECT_TRUE(passes([&] {
    std::atomic<int> stage{0};
    const std::jthread writer([&] {
      stage.store(1);
      stage.store(2);
    });
    int last = -1;
    for (int spins = 0, seen = 0; (seen = stage.load()) != 2; last = seen) {
      if (++spins % 64 == 0) std::this_thread::yield();
    }
    last_values.insert(last);
  }));
  EXPECT_EQ(last_values, (std::set{-1, 0, 1}));
}

TEST(Loops, PollingUnderAMutexOrWithATimeoutEnds) {
  for (const bool sleeps_on_condition : {false, true}) {
    EXPECT_TRUE(passes([&] {
      std::mutex mutex;
      std::condition_variable never_notified;
      bool done = false;
      int polls = 0;
      const std::jthread setter([&] {
        const std::scoped_lock lock(mutex);
        done = true;
        require(polls < 5000, "a probe leaves no trace");
      });
      std::unique_lock lock(mutex);
      while (!done) {  // NOLINT(bugprone-infinite-loop): the other thread sets it.
        ++polls;
        if (sleeps_on_condition) {
          never_notified.wait_for(lock, 1ms);
        } else {
          lock.unlock();
          lock.lock();
        }
      }
    }));
  }
}

TEST(Loops, ALoopWithADeadlineReachesIt) {
  EXPECT_TRUE(passes([] {
    const std::atomic<bool> never{false};
    const std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::now() + 1min;
    while (!never.load() && std::chrono::steady_clock::now() < deadline) {
    }
  }));
}

TEST(Loops, ASpinThatNothingEndsIsReported) {
  EXPECT_TRUE(fails(Verdict::endless_spin, "spins on flag", [] {
    std::atomic<int> flag{0};
    in_parallel([&] { flag.store(2); },
                [&] {
                  while (flag.load() != 1) {
                  }
                });
  }));
  EXPECT_TRUE(fails(Verdict::endless_spin, "spins on taken", [] {
    std::atomic<bool> taken{false};
    const auto take_for_good = [&] {
      while (taken.exchange(true)) {
      }
    };
    in_parallel(take_for_good, take_for_good, take_for_good);
  }));
}

TEST(Loops, WorkThatGoesOnUntilStoppedNeedsTheRandomSearch) {
  const auto body = [] {
    std::atomic<bool> stop{false};
    std::atomic<int> work{0};
    in_parallel(
        [&] {
          while (!stop.load(kRelaxed)) work.fetch_add(1, kRelaxed);
        },
        [&] { stop.store(true, kRelaxed); });
  };
  EXPECT_THAT(text_of(explore(body)), testing::HasSubstr("give the loop a bound or use the random search"));
  EXPECT_TRUE(explore(body, {.search = kRandom, .max_executions = 200}).ok());
}

TEST(Loops, ExecutionsThatKeepGrowingEndTheSearchWithAnError) {
  const ExploreResult result = explore([] {
    std::atomic<bool> stop{false};
    std::atomic<int> work{0};
    std::thread worker([&] {
      while (!stop.load(kRelaxed)) work.fetch_add(1, kRelaxed);
    });
    stop.store(true, kRelaxed);
    worker.join();
  });
  EXPECT_THAT(text_of(result), testing::HasSubstr("error: the executions keep getting longer: thread 1"));
}

TEST(Loops, ALongBoundedLoopIsNotTakenForOneThatGrows) {
  const ExploreResult result = explore([] {
    std::atomic<bool> stop{false};
    std::atomic<int> work{0};
    const std::jthread worker([&] {
      for (int item = 0; item < 1100 && !stop.load(kRelaxed); ++item) work.fetch_add(1, kRelaxed);
    });
    stop.store(true, kRelaxed);
  });
  EXPECT_TRUE(result.exhaustive()) << result;
  EXPECT_EQ(result.executions(), 1101U);
}

TEST(Loops, ALoopThatWritesWhatItWaitsForEnds) {
  EXPECT_TRUE(passes([] {
    std::atomic<int> owner{0};
    const auto claim = [&](int self) {
      do {
        owner.store(self);
      } while (owner.load() != self);
    };
    in_parallel([&] { claim(1); }, [&] { owner.store(2), owner.store(2); });
  }));
}

TEST(Loops, ThoseWhoWaitForALongBoundedLoopGoOnAfterIt) {
  const auto body = [] {
    std::mutex mutex;
    std::atomic<bool> is_over{false};
    std::unique_lock held(mutex);
    const std::jthread blocked([&] { const std::scoped_lock lock(mutex); });
    const std::jthread spinning([&] {
      while (!is_over.load()) {
      }
    });
    std::thread([&] {
      for (int round = 0; round < 300 && !is_over.load();) ++round;
    }).join();
    is_over.store(true);
    held.unlock();
  };
  EXPECT_TRUE(passes(body));
  EXPECT_THAT(text_of(explore(body, {.max_preemptions = 0})), testing::HasSubstr("complete up to 0 preemptions"));
}

TEST(Loops, OneThatWaitsForWhatAnotherKeepsWritingLetsItRun) {
  const ExploreResult result = explore(
      [] {
        std::atomic<int> word{1};
        in_parallel(
            [&] {
              while (word.exchange(1) != 0) {
              }
            },
            [&] {
              for (word.store(2); word.load() != 1;) {
              }
              word.store(0);
            });
      },
      {.max_preemptions = 1});
  EXPECT_TRUE(result.ok()) << result;
}

TEST(Loops, RetryingAWeakCompareExchangeAddsNoExecutions) {
  const auto body = [] {
    std::atomic<int> count{0};
    const auto add = [&] {
      for (int seen = 0; !count.compare_exchange_weak(seen, seen + 1);) {
      }
    };
    in_parallel(add, add, add);
  };
  EXPECT_EQ(explore(body).executions(), explore(body, {.spurious_failures = 0}).executions());
}

TEST(Loops, PollingAPlainVariableIsARace) {
  const ExploreResult result = explore([] {
    volatile bool flag = false;
    in_parallel(
        [&] {
          while (!flag) {
          }
        },
        [&] { flag = true; });
  });
  EXPECT_EQ(result.verdict(), Verdict::data_race) << result;
}

}  // namespace
}  // namespace ringside::scenarios
