// What is outside the body, with no option set: globals, statics, and a library's thread_locals.
#include <map>
#include <mutex>
#include <set>

#include "explorer/uninstrumented.hpp"
#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

using testing::HasSubstr;

std::set<int> winners;
std::vector<int> wins;

int first_caller(int self) {
  static const int first = self;
  return first;
}

TEST(Globals, AStaticIsInitialisedInEachExecutionWhileGlobalsCollectOutcomes) {
  winners = {0};
  wins.assign(3, 0);
  const ExploreResult result = explore([] {
    in_parallel([] { first_caller(1); }, [] { first_caller(2); });
    winners.insert(first_caller(0));
    ++wins[first_caller(0)];
  });
  EXPECT_TRUE(result.exhaustive()) << result;
  EXPECT_EQ(winners, (std::set{0, 1, 2}));
  EXPECT_EQ(wins[1] + wins[2], result.executions());
}

std::map<int, int> stock{{1, 1}, {2, 2}, {3, 3}, {4, 4}};
int sales = 0;

TEST(Globals, AContainerThatTheThreadsShareIsPutBackWhole) {
  const ExploreResult result = explore([] {
    std::mutex mutex;
    const auto sell = [&] { with_lock(mutex, [&] { stock.erase(stock.begin()); }); };
    in_parallel(sell, sell, sell);
    require(stock.size() == 1 && stock.begin()->second == 4, "one is left");
    stock.emplace(5, 5);
    ++sales;
  });
  EXPECT_THAT(text_of(result), HasSubstr("passed 6 executions; exhaustive search, complete\nNote: stock"));
  EXPECT_EQ(stock, (std::map<int, int>{{1, 1}, {2, 2}, {3, 3}, {4, 4}}));
  EXPECT_EQ(sales, 6);
}

TEST(Globals, ErasingTheEndOfAnEmptyMapFailsAndDoesNotHang) {
  EXPECT_TRUE(fails(Verdict::invalid_access, "the end of a map or a set is erased", [] {
    std::map<int, int> empty;
    empty.extract(empty.cbegin());
  }));
}

int visits = 0;

TEST(Globals, OneThatTwoThreadsCountInKeepsItsCount) {
  const ExploreResult result = explore([] {
    std::mutex mutex;
    const auto visit = [&] { with_lock(mutex, [&] { ++visits; }); };
    in_parallel(visit, visit, visit);
  });
  EXPECT_THAT(text_of(result), testing::Not(HasSubstr("Note")));
  EXPECT_GE(visits, 3 * result.executions());
}

bool has_checked = false;

TEST(Globals, ALeftoverOfOneThreadHidesNoBug) {
  EXPECT_TRUE(fails(Verdict::assertion, "the choice is 0 or 1", [] {
    const auto choice = choose(3);
    if (!std::exchange(has_checked, true)) require(choice < 2, "the choice is 0 or 1");
  }));
}

bool is_warm = false;

TEST(Globals, ABugThatOnlyTheFirstUseHasIsFound) {
  EXPECT_TRUE(fails(Verdict::assertion, "it was warmed first", [] {
    std::mutex mutex;
    in_parallel([&] { with_lock(mutex, [&] { is_warm = true; }); },
                [&] { with_lock(mutex, [&] { require(is_warm, "it was warmed first"); }); });
  }));
}

bool has_greeted = false;

TEST(Globals, AFailureThatALeftoverInventsIsNotReported) {
  const ExploreResult result = explore([] {
    require(!std::exchange(has_greeted, true), "it is the first time");
    static_cast<void>(choose(3));
  });
  EXPECT_THAT(text_of(result), HasSubstr("passed 3 executions; exhaustive search, complete\nNote: has_greeted"));
}

TEST(Globals, AStaticThatStartsAThreadBeforeTheBodyDoesIsRefused) {
  EXPECT_THAT(text_of(explore([] { [[maybe_unused]] static const bool has_run = (std::thread([] {}).join(), true); })),
              HasSubstr("error: the initialiser of a static starts a thread"));
}

TEST(Globals, EachThreadStartsWithALibrarysThreadLocalsAsNew) {
  EXPECT_TRUE(passes(
      [] {
        const auto enter = [] { require(++depth_of_this_thread() == 8, "it starts at 7"); };
        in_parallel(enter, enter);
      },
      {.trusted_calls = {"*depth_of_this_thread"}}));
}

}  // namespace
}  // namespace ringside::scenarios
