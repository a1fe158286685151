#define RINGSIDE_DISABLE
#include <gtest/gtest.h>
#include <ringside/profiler.hpp>

namespace ringside {
namespace {

static_assert(sizeof(Lockable<std::mutex>) == sizeof(std::mutex));

TEST(DisabledProfiler, RecordsNothingAndEvaluatesNoArgument) {
  Capture capture("/dev/null");
  Lockable<std::shared_mutex> mutex("jobs");
  RINGSIDE_THREAD_NAME(undeclared());
  RINGSIDE_FUNCTION();
  RINGSIDE_SCOPE_IN(undeclared, "draw");
  std::unique_lock(mutex, std::try_to_lock).unlock();
  std::shared_lock{mutex}.unlock();
  RINGSIDE_MARK(mutex);
  EXPECT_EQ(capture.stop().records, 0U);
}

}  // namespace
}  // namespace ringside
