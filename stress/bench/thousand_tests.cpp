// A user's suite of 1,000 tests that take about a millisecond each. One in ten has threads, and one of those is flaky.
#include <algorithm>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

namespace {

constexpr int kFlakyTest = 990;  // The last with threads, so that it is found as late as can be.

int count_to_two(bool lets_go_between) {
  std::mutex mutex;
  int count = 0;
  const auto add = [&] {
    std::unique_lock lock(mutex);
    const int seen = count;
    if (lets_go_between) lock.unlock(), lock.lock();
    count = seen + 1;
  };
  std::thread first(add);
  std::thread second(add);
  first.join();
  second.join();
  return count;
}

class Numbered : public testing::TestWithParam<int> {};

TEST_P(Numbered, Sorts) {
  std::vector<std::mt19937::result_type> numbers(20'000);
  std::ranges::generate(numbers, std::mt19937(static_cast<unsigned>(GetParam())));
  std::ranges::sort(numbers);
  EXPECT_TRUE(std::ranges::is_sorted(numbers));
  if (GetParam() % 10 != 0) return;
  EXPECT_EQ(count_to_two(GetParam() == kFlakyTest), 2);
}

INSTANTIATE_TEST_SUITE_P(Thousand, Numbered, testing::Range(0, 1000));

}  // namespace
