// What the explorer finds, what it refuses, and what it says.
#include <unistd.h>

#include <cassert>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <future>
#include <mutex>
#include <set>

#include <gtest/gtest-spi.h>

#include "explorer/uninstrumented.hpp"
#include "explorer/verdicts.hpp"
#include "support/environment.hpp"

namespace ringside::scenarios {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

struct Mailbox {
  std::atomic<int> payload{0};
  std::atomic<bool> ready{false};
};

template <typename Check>
void pass_message(std::memory_order publish, Check check) {
  Mailbox box;
  in_parallel(
      [&] {
        box.payload.store(42, kRelaxed);
        box.ready.store(true, publish);
      },
      [&] {
        if (box.ready.load(kSeqCst)) check(box.payload.load(kRelaxed));
      });
}

void require_42(int payload) { require(payload == 42, "the payload is there"); }
void relaxed_message() { pass_message(kRelaxed, require_42); }
void released_message() { pass_message(kRelease, require_42); }

TEST(Failures, AReportLeadsWithTheTwoEventsAndMarksTheStaleRead) {
  EXPECT_TRUE(
      fails(Verdict::assertion,
            "assertion: the payload is there\n"
            "  thread 1 stores 42 \\(relaxed\\) to box.payload at failures_test.cpp:[0-9]+\n +box.payload.store.*\n"
            "  thread 2 still reads 0 \\(relaxed\\) from box.payload at failures_test.cpp:[0-9]+\n"
            ".*History:.*load box.payload -> 0.*STALE: misses step .*RINGSIDE_REPLAY=",
            relaxed_message));
  EXPECT_TRUE(passes(released_message));
}

TEST(Failures, AReportNamesTheOneOrderThatMendsIt) {
  EXPECT_THAT(text_of(explore(relaxed_message)),
              ContainsRegex("To mend it, make the store at failures_test.cpp:[0-9]+ release, not relaxed"));
  const std::string needs_two = text_of(explore([] {
    Mailbox box;
    const std::jthread sender([&] { box.payload.store(42, kRelaxed), box.ready.store(true, kRelaxed); });
    if (box.ready.load(kRelaxed)) require_42(box.payload.load(kRelaxed));
  }));
  EXPECT_THAT(needs_two, testing::AllOf(HasSubstr("assertion"), testing::Not(HasSubstr("mend it"))));
}

TEST(Failures, AMemberIsNamedThoughItStartsWithAnUnderscore) {
  EXPECT_TRUE(fails(Verdict::data_race, "writes account._balance at", [] {
    struct {
      int number = 0;
      int _balance = 0;  // NOLINT(readability-identifier-naming)
    } account;
    in_parallel([&] { account._balance = 1; }, [&] { account._balance = 2; });
  }));
}

TEST(Failures, AssertsExceptionsAndCrashesAreCaught) {
  EXPECT_TRUE(fails(Verdict::assertion, "assert\\(payload != 0\\)",
                    [] { pass_message(kRelaxed, [](int payload) { assert(payload != 0); }); }));
  EXPECT_TRUE(fails(Verdict::exception, "std::out_of_range: .*throws at failures_test.cpp",
                    [] { pass_message(kRelaxed, [](int payload) { std::vector<int>(1).at(42 - payload) = 1; }); }));
  EXPECT_TRUE(fails(Verdict::crash, "a bad pointer was used.*crashes at failures_test.cpp", [] {
    int value = 0;
    std::atomic<int*> pointer{nullptr};
    in_parallel([&] { pointer.store(&value); }, [&] { *pointer.load() = 1; });
  }));
  EXPECT_TRUE(fails(Verdict::crash, "without a join", [] { const std::thread forgotten([] {}); }));
  EXPECT_TRUE(fails(Verdict::crash, "abort", [] { pass_message(kRelease, [](int) { std::abort(); }); }));
  EXPECT_TRUE(fails(Verdict::crash, "does not hold it", [] { std::mutex().unlock(); }));
}

TEST(Failures, AGoogleTestExpectationFailsTheTestOnce) {
  testing::TestPartResultArray reports;
  std::string text;
  {
    const testing::ScopedFakeTestPartResultReporter reporter(
        testing::ScopedFakeTestPartResultReporter::INTERCEPT_ALL_THREADS, &reports);
    text = text_of(explore([] { pass_message(kRelaxed, [](int payload) { EXPECT_EQ(payload, 42); }); }));
  }
  EXPECT_EQ(reports.size(), 1);
  EXPECT_THAT(text, HasSubstr("assertion: Expected equality"));
  EXPECT_TRUE(passes([] {
    pass_message(kRelease, [](int payload) {
      SCOPED_TRACE("inside");
      EXPECT_EQ(payload, 42);
    });
  }));
}

int global_total = 0;

TEST(Failures, RacesAreFoundByTheByteAndNamed) {
  EXPECT_TRUE(fails(Verdict::data_race, "thread . writes global_total at.*thread . (reads|writes) global_total at",
                    [] { in_parallel([] { ++global_total; }, [] { ++global_total; }); }));
  const auto copy_beside = [](std::size_t written) {
    std::array<char, 64> buffer{};
    std::array<char, 64> copy{};
    in_parallel([&] { std::memset(buffer.data(), 1, written); }, [&] { std::memcpy(copy.data(), &buffer[33], 31); });
  };
  EXPECT_TRUE(passes([&] { copy_beside(33); }));
  EXPECT_TRUE(fails(Verdict::data_race, "buffer", [&] { copy_beside(34); }));
  EXPECT_TRUE(fails(Verdict::data_race, "atomically writes value", [] {
    int value = 0;
    in_parallel([&] { std::atomic_ref(value).store(1); }, [&] { require(value < 2, "it is small"); });
  }));
}

TEST(Failures, AWriteRacesWithEveryEarlierReaderAndNotOnlyTheLast) {
  EXPECT_TRUE(fails(Verdict::data_race, "reads value.*writes value", [] {
    int value = 0;
    in_parallel([&] { require(value < 2, "it is small"); },
                [&] {
                  require(value == 0, "it is untouched");
                  value = 1;
                });
  }));
}

TEST(Failures, AFreeTakesTheWholeBlockAndNeedsItsStart) {
  EXPECT_TRUE(fails(Verdict::use_after_free, "reads new@failures_test.cpp:[0-9]+\\+60", [] {
    std::vector<int> numbers(16);
    const std::atomic<const int*> last{&numbers.back()};
    numbers.resize(100);
    require(*last.load() == 0, "it is unchanged");
  }));
  EXPECT_TRUE(fails(Verdict::invalid_access, "no allocation returned this pointer", [] {
    const std::atomic<char*> block{static_cast<char*>(std::calloc(64, 1))};
    std::free(block.load() + 32);
  }));
}

TEST(Failures, UseAfterFreeIsFoundEvenWhenOrdered) {
  EXPECT_TRUE(fails(Verdict::use_after_free, "frees new@failures_test.cpp.*reads new@failures_test.cpp", [] {
    std::vector<int> numbers{1};
    const std::atomic<const int*> first{numbers.data()};
    std::thread([&] { numbers.resize(100); }).join();
    require(*first.load() == 1, "it is unchanged");
  }));
}

TEST(Failures, ADeadlockNamesWhoWaitsForWhom) {
  EXPECT_TRUE(fails(Verdict::deadlock,
                    "thread 1 waits for thread 2 to unlock right.*thread 2 waits for thread 1 to unlock left", [] {
                      std::mutex left;
                      std::mutex right;
                      const auto both = [](std::mutex& first, std::mutex& second) {
                        const std::scoped_lock outer(first);
                        const std::scoped_lock inner(second);
                      };
                      in_parallel([&] { both(left, right); }, [&] { both(right, left); });
                    }));
}

TEST(Errors, WhatCannotBeModelledIsNeverAPass) {
  EXPECT_TRUE(fails(Verdict::error, "fork cannot be modelled", [] { static_cast<void>(fork()); }));
  EXPECT_TRUE(fails(Verdict::error, "cannot explore another", [] { static_cast<void>(explore(released_message)); }));
  EXPECT_TRUE(fails(Verdict::error, "different sizes", [] {
    alignas(8) std::array<int, 2> halves{};
    std::atomic_ref(halves[1]).store(1);
    __atomic_store_n(reinterpret_cast<long*>(&halves), 1, __ATOMIC_RELAXED);
  }));
  int runs = 0;
  EXPECT_THAT(text_of(explore([&] {
                if (++runs == 2) std::atomic_thread_fence(kSeqCst);
                released_message();
              })),
              HasSubstr("did something else when it was run again"));
  runs = 1;
  EXPECT_THAT(text_of(explore([&] {
                std::array<std::atomic<int>, 2> words{};
                const int chosen = ++runs % 2;
                in_parallel([&] { words[0].store(1), words[0].store(2); },
                            [&] { require(words[chosen].load() < 3, "it is small"); });
              })),
              HasSubstr("did something else when it was run again"));
}

TEST(Errors, CodeThatIsNotInstrumentedIsNoticed) {
  EXPECT_TRUE(fails(Verdict::error, "no instrumented access", uninstrumented_body));
  EXPECT_TRUE(fails(Verdict::error, "changed by code that is not instrumented", [] {
    std::atomic<int> count{0};
    count.store(1);
    uninstrumented_increment(count);
    count.store(3);
  }));
}

TEST(Errors, AnInlineFunctionKeepsItsInstrumentationBesideAPlainCopy) {
  EXPECT_TRUE(fails(Verdict::data_race, "count", [] {
    int count = 0;
    in_parallel([&] { shared_inline_increment(count); }, [&] { shared_inline_increment(count); });
  }));
}

std::atomic<int> global_arrivals{0};

TEST(State, AtomicsOutsideTheBodyStartEachExecutionAlikeAndWhatItStoresThereLasts) {
  std::vector<std::string> log;
  EXPECT_TRUE(passes([&] {
    in_parallel([] { global_arrivals.fetch_add(1); }, [] { global_arrivals.fetch_add(1); });
    require(global_arrivals.load() == 2, "it began at zero");
    log.emplace_back(100, static_cast<char>('a' + log.size() % 26));
  }));
  ASSERT_EQ(log.size(), 102U);
  for (std::size_t run = 0; run < log.size(); ++run)
    EXPECT_EQ(log[run], std::string(100, static_cast<char>('a' + run % 26)));
}

TEST(State, ALocalOfTheCallerThatThreadsShareIsPointedOut) {
  int local_setting = 0;
  EXPECT_THAT(text_of(explore([&] {
                std::mutex mutex;
                const auto use = [&] { with_lock(mutex, [&] { ++local_setting; }); };
                in_parallel(use, use);
              })),
              HasSubstr("keeps its value"));
}

TEST(State, LeakedMemoryIsTakenBackAndAddressesRepeat) {
  std::set<std::uintptr_t> addresses;
  const auto body = [&] {
    released_message();
    // Stored negated, so that it does not keep its block alive.
    addresses.insert(~reinterpret_cast<std::uintptr_t>(std::async(std::launch::async, [] { return new int; }).get()));
  };
  EXPECT_TRUE(explore(body, {.search = kRandom, .max_executions = 50}).ok());
  EXPECT_EQ(addresses.size(), 1U);
}

TEST(Bounds, TheResultSaysWhatStoppedTheSearch) {
  const ExploreResult bounded = explore(released_message, {.max_executions = 1});
  EXPECT_TRUE(bounded.ok() && !bounded.exhaustive());
  EXPECT_THAT(text_of(bounded), HasSubstr("passed 1 execution; exhaustive search, stopped by the bound on executions"));
  EXPECT_THAT(
      text_of(explore(released_message, {.search = kRandom, .seed = 7, .max_time = std::chrono::milliseconds(1)})),
      HasSubstr("random search with seed 7, stopped by the bound on time"));
  EXPECT_EQ(explore(released_message, {.search = kRandom, .max_executions = 10, .shard = {{1, 3}}}).executions(), 4U);
  EXPECT_THAT(text_of(explore(released_message, {.shard = {{0, 2}}})), HasSubstr("a shard is I/N"));
}

TEST(Schedules, OneThatNoLongerFitsSaysSo) {
  const std::string schedule = explore(relaxed_message).schedule();
  EXPECT_THAT(
      text_of(explore(released_message, {.replay = schedule})),
      ContainsRegex("schedule:[0-9]+: the schedule no longer fits the code: the memory model no longer allows"));
  EXPECT_THAT(text_of(explore([] { std::atomic_thread_fence(kSeqCst); }, {.replay = schedule})),
              HasSubstr("thread 0 now does fence here"));
  EXPECT_THAT(text_of(explore([] { pass_message(kRelaxed, [](int) {}); }, {.replay = schedule})),
              HasSubstr("end without the assertion"));
}

TEST(Reports, ALongHistoryIsFolded) {
  const std::string text = text_of(explore([] {
    std::atomic<int> rounds{0};
    while (rounds.load() < 500) ++rounds;
    require(false, "it ends");
  }));
  EXPECT_THAT(text, HasSubstr("...  498 more rounds of the last 2 steps\n"));
  EXPECT_LT(std::ranges::count(text, '\n'), 16) << text;
}

TEST(Schedules, ADamagedOneIsRefusedWithItsLine) {
  const std::string path = support::failure_path("damaged.schedule");
  const std::string head = "ringside-schedule 1\ncheck c\n1 0 spawn starts=1\n";
  for (const auto& [text, refusal] : std::vector<std::pair<std::string, std::string>>{
           {"ringside-schedule 4\n", ":1: the schedule is of version"},
           {"ringside 1\n", ":1: a schedule starts with"},
           {head + "3 1 store\n", ":4: expected `2 THREAD"},
           {head + "2 1 store from=1\n", ":4: unexpected \"from=1\""},
           {head + "2 1 store after=4000000000\n", ":4: the schedule no longer fits"},
           {head + "2 77 store\n", ":4: the schedule no longer fits"}}) {
    std::ofstream(path) << text;
    EXPECT_THAT(text_of(explore(relaxed_message, {.replay = path})), HasSubstr(refusal));
  }
}

TEST(Audit, APartialSearchProvesNoOrderSpare) {
  const OrderAudit audit = audit_orders(released_message, {.max_executions = 1});
  ASSERT_EQ(audit.sites.size(), 2U) << audit;
  EXPECT_FALSE(audit.sites[1].is_conclusive);
  EXPECT_THAT(testing::PrintToString(audit), testing::Not(testing::HasSubstr("is enough")));
}

TEST(Audit, TellsNeededOrdersFromSpareOnesWithEvidenceThatReplays) {
  const OrderAudit audit = audit_orders(released_message);
  ASSERT_EQ(audit.sites.size(), 2U) << audit;
  EXPECT_EQ(audit.sites[0].operation + ' ' + audit.sites[0].order + ' ' + audit.sites[0].enough,
            "store release release");
  EXPECT_EQ(audit.sites[1].operation + ' ' + audit.sites[1].order + ' ' + audit.sites[1].enough,
            "load seq_cst acquire");
  ASSERT_TRUE(audit.sites[0].evidence);
  EXPECT_EQ(explore(released_message, {.replay = audit.sites[0].evidence->schedule()}).verdict(), Verdict::assertion);
}

}  // namespace
}  // namespace ringside::scenarios
