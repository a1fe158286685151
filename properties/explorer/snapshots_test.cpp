// Executions resume from snapshots, and the body cannot tell.
#include <cstdio>
#include <list>
#include <map>
#include <set>

#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

/// Three threads take two numbers each, in 90 ways.
template <typename Note>
void take_numbers(const Note& note) {
  std::atomic<int> next{0};
  const auto work = [&](int self) { note(self, next.fetch_add(1, kRelaxed)), note(self, next.fetch_add(1, kRelaxed)); };
  in_parallel([&] { work(0); }, [&] { work(1); }, [&] { work(2); });
}

// Counts how often the body starts. The write is uninstrumented, or the explorer would rerun the start every time.
int unseen_starts = 0;
[[gnu::noinline, gnu::__no_sanitize_thread__]] void count_start() { ++unseen_starts; }

TEST(Snapshots, ADearConstructorIsNotRunForEachExecution) {
  const ExploreResult result = explore([] {
    count_start();
    std::vector<int> table(1000);
    for (int& entry : table) entry = 1;
    take_numbers([&](int /*self*/, int number) { ++table[number]; });
    require(std::ranges::count(table, 2) == 6, "each number was taken once");
  });
  EXPECT_EQ(result.executions(), 90U) << result;
  EXPECT_LT(unseen_starts, 10);
}

int total_of_numbers = 0;
thread_local int own_numbers = 0;

TEST(Snapshots, TheHeapTheStacksThreadLocalsAndGlobalsAreAllPutBack) {
  std::set<std::array<int, 3>> outcomes;
  const ExploreResult result = explore(
      [&] {
        std::array<int, 3> on_a_stack{};
        std::array<std::list<int>, 3> lists;
        std::array<std::map<int, std::string>, 3> maps;
        total_of_numbers += 15;
        take_numbers([&](int self, int number) {
          on_a_stack[self] = own_numbers = own_numbers * 7 + number + 1;
          lists[self].push_back(number);
          maps[self][-number].append(40, 'x');
        });
        for (int self = 0; self < 3; ++self) {
          const int first = lists[self].front();
          const int second = lists[self].back();
          require(lists[self].size() == 2 && on_a_stack[self] == 7 * first + second + 8, "the thread saw its own");
          require(maps[self].size() == 2 && maps[self].at(-first).size() == 40, "its map holds its own");
          total_of_numbers -= first + second;
        }
        require(total_of_numbers == 0, "the global began at 0");
        outcomes.insert(on_a_stack);
      },
      {.fresh_globals = true});
  EXPECT_TRUE(result.exhaustive()) << result;
  EXPECT_EQ(outcomes.size(), 90U);
}

TEST(Snapshots, WhatTheBodyCountsOrPrintsAtItsStartIsThereForEveryExecution) {
  const auto ignore = [](int /*self*/, int /*number*/) {};
  int starts = 0;
  int ends = 0;
  EXPECT_TRUE(explore([&] { ++starts, take_numbers(ignore), ++ends; }).exhaustive());
  EXPECT_GE(ends, 90);
  EXPECT_GE(starts, ends);

  std::FILE* const file = std::tmpfile();
  EXPECT_TRUE(explore([&] { std::fputc('x', file), take_numbers(ignore); }).exhaustive());
  EXPECT_GE(std::ftell(file), 90);
  std::fclose(file);
}

TEST(Snapshots, ARaceWithAnAccessFromBeforeTheSnapshotIsFound) {
  EXPECT_TRUE(fails(Verdict::data_race, "snapshots_test.cpp", [] {
    int shared = 0;
    take_numbers([&](int self, int number) {
      if (self == 0 && number == 0) shared = 1;
      if (self == 0 && number == 1) shared = 2;
      if (self == 2 && number == 3) require(shared != 3, "it is read");
    });
  }));
}

}  // namespace
}  // namespace ringside::scenarios
