#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <ringside/clock.hpp>
#include <ringside/detail/counter_choice.hpp>
#include <ringside/detail/pause_history.hpp>
#include <ringside/detail/processor.hpp>
#include <ringside/ticks.hpp>

namespace ringside {
namespace {

constexpr Ticks kEarliest{std::numeric_limits<std::int64_t>::min()};
constexpr Ticks kLatest{std::numeric_limits<std::int64_t>::max()};

// A constant expression also proves that nothing overflows.
static_assert(to_nanoseconds(Ticks{0}, Ticks{24'000'001}, Frequency{24'000'000}) == Duration{1'000'000'041});
static_assert(to_microseconds(kEarliest, kLatest, Frequency{1}) == 0xFFFF'FFFF);
static_assert(TickConverter(Frequency{raw(kLatest)}).to_nanoseconds(kEarliest, kLatest) == Duration{2'000'000'000});
static_assert(detail::TickScale<detail::PortableMath>(Frequency{3}, detail::kMicroseconds)(3) == 1'000'000);
static_assert(!std::is_convertible_v<Ticks, Duration> && !std::is_convertible_v<ThreadId, LockId>);

TEST(TscChoice, NeedsBothTheProcessorAndTheKernel) {
  EXPECT_TRUE(detail::is_tsc_reliable({true, "tsc\n", "tsc hpet acpi_pm \n"}));
  EXPECT_FALSE(detail::is_tsc_reliable({false, "tsc\n", "tsc hpet acpi_pm \n"}));
  EXPECT_FALSE(detail::is_tsc_reliable({true, "hpet\n", "hpet acpi_pm \n"}));
}

TEST(TscChoice, RespectsAnAdministratorWhoChoseAnotherClocksource) {
  EXPECT_FALSE(detail::is_tsc_reliable({true, "hpet\n", "tsc hpet acpi_pm \n"}));
}

TEST(TscChoice, AGuestUsesItWhileItsKernelStillOffersIt) {
  for (const std::string clock : {"kvm-clock", "hyperv_clocksource_tsc_page"}) {
    EXPECT_TRUE(detail::is_tsc_reliable({true, clock + "\n", clock + " tsc acpi_pm \n"})) << clock;
    EXPECT_FALSE(detail::is_tsc_reliable({false, clock + "\n", clock + " tsc acpi_pm \n"})) << clock;
    EXPECT_FALSE(detail::is_tsc_reliable({true, clock + "\n", clock + " acpi_pm \n"})) << clock;
    EXPECT_FALSE(detail::is_tsc_reliable({true, clock + "\n", clock + " tsc-early"})) << clock;
  }
}

TEST(TscChoice, IsAgainstItWhenTheKernelCannotBeAsked) {
  EXPECT_FALSE(detail::is_tsc_reliable({true, "", ""}));
  EXPECT_FALSE(detail::is_tsc_reliable({true, "kvm-clock\n", ""}));
}

// The recorder and the inline trace points read the counter themselves, and their stamps must be the machine clock's.
TEST(MachineClock, ReadsTheSourceThatWasChosen) {
  const auto read_source = [] {
    return detail::uses_counter() ? detail::read_counter_in_order() : MonotonicClock().now();
  };
  const Ticks before = read_source();
  const Ticks reading = machine_clock().now();
  EXPECT_LE(before, reading);
  EXPECT_LE(reading, read_source());
}

TEST(PauseHistory, HasDefaultsBeforeAnyMeasurement) { EXPECT_EQ(detail::PauseHistory().counts(), (SpinCounts{1, 7})); }

TEST(PauseHistory, KeepsTheLastEightOldestFirstAndClamped) {
  detail::PauseHistory history;
  for (const double cost : {1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1e9, std::nan("")}) history.record(cost);
  EXPECT_THAT(std::vector(history.measurements().begin(), history.measurements().end()),
              testing::ElementsAre(2, 3, 4, 5, 6, 0.1, 272 / 1.5 + 1, 272 / 1.5 + 1));
}

}  // namespace
}  // namespace ringside
