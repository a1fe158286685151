// A user's test program, with every kind of result.
#include <sys/ptrace.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <vector>

#include <gtest/gtest.h>

#include "hunt/suites/lost_update.hpp"

namespace {

void take_turns(int rounds) {
  std::mutex mutex;
  const auto work = [&] {
    for (int round = 0; round < rounds; ++round) const std::lock_guard lock(mutex);
  };
  const std::jthread first(work);
  const std::jthread second(work);
}

TEST(Plain, Passes) { EXPECT_EQ(1 + 1, 2); }
TEST(Plain, Fails) { EXPECT_EQ(std::string("<a> & \x01\xFF"), "b"); }
TEST(Plain, Skips) { GTEST_SKIP(); }
TEST(Plain, DISABLED_Crashes) { std::abort(); }
TEST(Plain, IsRefused) { ptrace(PTRACE_TRACEME, 0, nullptr, nullptr); }
TEST(Plain, WorksOnce) { EXPECT_TRUE(std::filesystem::create_directory("made")); }

TEST(Turns, AreFew) { take_turns(1); }
TEST(Turns, AreMany) { take_turns(6); }

TEST(Counter, IsTwo) { EXPECT_EQ(count_to_two(), 2); }
TEST(Counter, IsEven) { EXPECT_TRUE(count_to_two() % 2 == 0); }

TEST(Long, FailsAtItsEnd) {
  for (int test = 0; test < 100; ++test) take_turns(20);
  EXPECT_EQ(count_to_two(), 2);
  for (int test = 0; test < 20; ++test) take_turns(20);
}

class Sized : public testing::TestWithParam<int> {};
TEST_P(Sized, FailsForTwo) { EXPECT_NE(GetParam(), 2); }
INSTANTIATE_TEST_SUITE_P(Small, Sized, testing::Values(1, 2));

}  // namespace
