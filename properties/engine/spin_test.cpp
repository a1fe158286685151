#include <future>
#include <vector>

#include <gtest/gtest.h>
#include <ringside/spin_lock.hpp>

namespace ringside {
namespace {

TEST(Backoff, DoublesUpToTheCalibratedStepAndNeverMeasures) {
  ManualClock clock;
  std::vector<std::uint32_t> pauses;
  SpinCalibrator calibrator(clock, [&](std::uint32_t count) { pauses.push_back(count); });
  Backoff backoff(calibrator);
  for (int step = 0; step < 20; ++step) backoff.wait();
  EXPECT_EQ(pauses, (std::vector<std::uint32_t>{1, 2, 4, 7, 7, 7, 7, 7, 7, 7}));
  EXPECT_TRUE(calibrator.measurements().empty());
}

TEST(SpinService, MeasuresOnItsOwnThreadWhenASpinnerAsks) {
  std::promise<std::thread::id> measured_on;
  std::once_flag once;
  const SpinService service(
      [&](double) { std::call_once(once, [&] { measured_on.set_value(std::this_thread::get_id()); }); });
  std::future<std::thread::id> result = measured_on.get_future();
  while (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) Backoff().wait();
  EXPECT_NE(result.get(), std::this_thread::get_id());
  EXPECT_FALSE(spin_calibrator().measurements().empty());
}

TEST(SpinLock, KeepsAWaiterOutUntilItIsUnlocked) {
  SpinLock lock;
  int turns = 0;
  const auto count = [&] {
    for (int turn = 0; turn < 1000; ++turn) {
      const std::lock_guard hold(lock);
      const int seen = turns;
      std::this_thread::yield();
      turns = seen + 1;
    }
  };
  for (std::thread& thread : std::array{std::thread(count), std::thread(count), std::thread(count)}) thread.join();
  EXPECT_EQ(turns, 3000);
}

// Each reading of the machine's clock is bracketed by two of the reference, so the bounds hold under any load.
TEST(MachineClock, AgreesWithTheMonotonicClock) {
  MonotonicClock reference;
  const auto seconds = [](Clock& clock, Ticks from, Ticks to) {
    return static_cast<double>(raw(to) - raw(from)) / static_cast<double>(clock.frequency());
  };
  const std::array before{reference.now(), machine_clock().now(), reference.now()};
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const std::array after{reference.now(), machine_clock().now(), reference.now()};
  EXPECT_GE(seconds(machine_clock(), before[1], after[1]), 0.99 * seconds(reference, before[2], after[0]));
  EXPECT_LE(seconds(machine_clock(), before[1], after[1]), 1.01 * seconds(reference, before[0], after[2]));
}

}  // namespace
}  // namespace ringside
