// What a check can ask for: fresh globals, reused addresses, accepted races and choices.
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "explorer/verdicts.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void AnnotateIgnoreReadsBegin(const char* file, int line);
void AnnotateIgnoreReadsEnd(const char* file, int line);
void AnnotateBenignRaceSized(const char* file, int line, const volatile void* object, std::size_t size,
                             const char* why);
void __tsan_acquire(void* name);
void __tsan_release(void* name);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ringside::scenarios {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;

int next_ticket = 0;
std::map<int, int> ticket_holders;

void take_two_tickets() {
  std::mutex mutex;
  const auto take = [&] {
    const std::scoped_lock lock(mutex);
    ticket_holders[next_ticket++] = 1;
  };
  in_parallel(take, take);
  require(next_ticket == 2 && ticket_holders.size() == 2, "two are taken");
}

TEST(FreshGlobals, EachExecutionStartsAsTheFirstDid) {
  next_ticket = 0;
  ticket_holders.clear();
  EXPECT_TRUE(passes(take_two_tickets, {.fresh_globals = true}));
  EXPECT_EQ(next_ticket, 0);
}

TEST(FreshGlobals, TheInitialiserOfAStaticIsExplored) {
  EXPECT_TRUE(fails(Verdict::deadlock, "to unlock mutex",
                    [] {
                      std::mutex mutex;
                      const auto setting = [&](bool holds_lock) {
                        static const bool value = holds_lock || std::unique_lock(mutex).owns_lock();
                        return value;
                      };
                      in_parallel([&] { setting(false); },
                                  [&] {
                                    const std::scoped_lock lock(mutex);
                                    setting(true);
                                  });
                    },
                    {.fresh_globals = true}));
}

TEST(FreshGlobals, ACapturedLocalStillCollectsOutcomes) {
  std::set<int> winners;
  EXPECT_TRUE(passes(
      [&] {
        const auto first_caller = [](int self) {
          static const int first = self;
          return first;
        };
        in_parallel([&] { first_caller(1); }, [&] { first_caller(2); });
        winners.insert(first_caller(0));
      },
      {.fresh_globals = true}));
  EXPECT_EQ(winners, (std::set{1, 2}));
}

TEST(ReuseAddresses, AFreedBlockMayComeBack) {
  const auto body = [] {
    const std::atomic<long*> first{new long(1)};
    std::thread([&] { delete first.load(); }).join();
    const std::unique_ptr second = std::make_unique<long>(2);
    require(second.get() != first.load(), "the address is new");
  };
  EXPECT_TRUE(fails(Verdict::assertion, "allocates a block that thread 1 frees", body, {.reuse_addresses = true}));
}

TEST(ReuseAddresses, ABlockGoesToOneOwnerAndItsFreeComesFirst) {
  std::set<int> reuses;
  EXPECT_TRUE(passes(
      [&] {
        using Large = std::array<long, 40>;
        const std::atomic<Large*> old{new Large};
        std::array<std::unique_ptr<Large>, 2> blocks;
        in_parallel([&] { blocks[0] = std::make_unique<Large>(); }, [&] { blocks[1] = std::make_unique<Large>(); },
                    [&] { old.load()->fill(1), delete old.load(); });
        require(blocks[0] != blocks[1], "they are two");
        reuses.insert((blocks[0].get() == old.load() ? 1 : 0) + (blocks[1].get() == old.load() ? 2 : 0));
      },
      {.reuse_addresses = true}));
  EXPECT_EQ(reuses, (std::set{0, 1, 2}));
}

struct Seqlock {
  void write() {
    sequence.store(1, kRelaxed);
    std::atomic_thread_fence(kRelease);
    left = 1;
    right = 1;
    sequence.store(2, kRelease);
  }
  void read_both(bool has_fence) const {
    const int before = sequence.load(kAcquire);
    const long sum = left + right;
    if (has_fence) std::atomic_thread_fence(kAcquire);
    require(before == 1 || sequence.load(kRelaxed) != before || sum != 1, "the copy is whole");
  }

  std::atomic<int> sequence{0};
  long left = 0;
  long right = 0;
};

void use_seqlock(bool has_fence, bool is_annotated) {
  Seqlock lock;
  in_parallel([&] { lock.write(); },
              [&] {
                if (is_annotated) AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
                lock.read_both(has_fence);
                if (is_annotated) AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
              });
}

TEST(AcceptedRaces, TheSearchGoesOnWithEveryValueThatTheRaceCanGive) {
  const ExploreOptions by_name{.accepted_races = {"read_b*"}};
  EXPECT_TRUE(
      fails(Verdict::data_race, "lock.left", [] { use_seqlock(true, false); }, {.accepted_races = {"elsewhere"}}));
  EXPECT_TRUE(passes([] { use_seqlock(true, false); }, by_name));
  EXPECT_TRUE(passes([] { use_seqlock(true, true); }));
  EXPECT_TRUE(fails(Verdict::assertion, "the copy is whole.*racy load", [] { use_seqlock(false, true); }));
  EXPECT_EQ(explore([] { use_seqlock(false, false); }, by_name).verdict(), Verdict::assertion);
  EXPECT_THAT(explore([] { use_seqlock(true, true); }).warnings(),
              testing::Contains(ContainsRegex("a race is accepted.*options_test.cpp")));
}

TEST(AcceptedRaces, AnotherRaceIsStillAFailure) {
  EXPECT_TRUE(fails(Verdict::data_race, "writes counts", [] {
    std::array<int, 2> counts{};
    AnnotateBenignRaceSized(__FILE__, __LINE__, counts.data(), sizeof counts[0], "a statistic");
    const auto count = [&] {
      for (int& each : counts) each = 1;
    };
    in_parallel(count, count);
  }));
}

TEST(AcceptedRaces, AnAnnotatedOrderIsTrustedAndWarnedOf) {
  const ExploreResult result = explore([] {
    std::atomic<bool> ready{false};
    int data = 0;
    in_parallel([&] { data = 1, __tsan_release(&ready), ready.store(true, kRelaxed); },
                [&] {
                  if (ready.load(kRelaxed)) __tsan_acquire(&ready), ++data;
                });
  });
  EXPECT_TRUE(result.ok()) << result;
  EXPECT_THAT(result.warnings(), ElementsAre(ContainsRegex("an annotation is trusted")));
}

TEST(Choices, EachNumberIsTriedOnceAndAFailedAssumptionIsNotCounted) {
  std::multiset<int> numbers;
  const ExploreResult result = explore([&] {
    const int number = choose(600);
    assume(number % 3 != 0);
    numbers.insert(number);
  });
  EXPECT_TRUE(result.exhaustive()) << result;
  EXPECT_EQ(result.executions(), 400U);
  EXPECT_EQ(std::set(numbers.begin(), numbers.end()).size(), 400U);
  EXPECT_TRUE(fails(Verdict::assertion, "chooses 5.*chooses 2", [] {
    const int tens = choose(10);
    require(tens * 10 + choose(10) != 52, "it is another number");
  }));
}

TEST(Choices, AnAssumptionWaitsForALaterStoreAndMustHoldSometimes) {
  EXPECT_TRUE(fails(Verdict::assertion, "it got past", [] {
    std::atomic<int> stage{0};
    const std::jthread writer([&] { stage.store(1); });
    assume(stage.load() == 1);
    require(false, "it got past");
  }));
  EXPECT_THAT(text_of(explore([] { assume(choose(3) == 3); })), ContainsRegex("error: no execution ran to its end"));
}

}  // namespace
}  // namespace ringside::scenarios
