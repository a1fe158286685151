// The engine against the reference models. One file, because each that includes RapidCheck is slow to build.
#include "generators/generators.hpp"
#include "generators/property.hpp"
#include "generators/state_machine.hpp"

namespace ringside::generators {
namespace {

using models::Script;

TEST(RingProperty, MatchesTheModelAfterEveryStep) {
  EXPECT_TRUE(holds({.cases = 400,
                     .required_tags = {"busy slot", "lapped writer", "positions exhausted", "inert ring",
                                       "abandoned claim", "visit after wrapping", "reset"}},
                    [](Case& example) { require_match_after_every_step(*ring_worlds(), example); }));
}

TEST(RingProperty, MatchesTheModelWhenMisused) {
  EXPECT_TRUE(holds({.cases = 1000, .required_tags = {"unmatched_publish", "abandoned claim"}},
                    [](Case& example) { example.require_match_with_models(*damaged(ring_histories())); }));
}

TEST(TicksProperty, EveryPathMatchesExactArithmetic) {
  EXPECT_TRUE(holds({.cases = 30'000,
                     .required_tags = {"saturated", "at the edge of saturation", "product beyond 64 bits",
                                       "exact quotient", "no frequency"}},
                    [](Case& example) { example.require_match_with_models({.ticks = {*tick_cases()}}); }));
}

TEST(TicksProperty, AFaultyClockGivesZeroAndNeverAHugeInterval) {
  EXPECT_TRUE(holds({.required_tags = {"clock froze or stepped back"}}, [](Case& example) {
    const std::vector<std::int64_t> readings = *faulty_clock_readings();
    Script script;
    for (std::size_t index = 1; index < readings.size(); ++index)
      script.ticks.push_back({readings[index - 1], readings[index], 24'000'000});
    example.require_match_with_models(script);
  }));
}

TEST(LockProperty, CyclesMatchTheModel) {
  EXPECT_TRUE(holds({.cases = 1500, .max_size = 20, .required_tags = {"deadlock", "lock_order"}},
                    [](Case& example) { example.require_match_with_models(*nested_lock_histories()); }));
}

TEST(SpinProperty, CountsFollowTheLeastOfTheLastEight) {
  EXPECT_TRUE(
      holds({.cases = 500, .max_size = 30, .required_tags = {"clamped pause", "outlier aged out"}}, [](Case& example) {
        example.require_match_with_models({.pauses = *rc::gen::container<std::vector<double>>(pause_costs())});
      }));
}

TEST(LockProperty, MatchesTheModelAfterEveryStep) {
  EXPECT_TRUE(holds({.max_size = 70,
                     .required_tags = {"contention", "hand-off", "recursion", "try-lock", "timeout", "late release",
                                       "upgrade", "several readers", "mark", "many locks"}},
                    [](Case& example) { require_match_after_every_step(*lock_worlds(), example); }));
}

TEST(LockProperty, MatchesTheModelOnDamagedHistories) {
  EXPECT_TRUE(
      holds({.cases = 2000,
             .required_tags = {"overlap", "unmatched_release", "foreign_release", "orphan_mark", "out_of_order"}},
            [](Case& example) { example.require_match_with_models(*damaged(lock_histories())); }));
}

TEST(LockProperty, QueriesMatchALinearScanOfLongHistories) {
  EXPECT_TRUE(holds({.cases = 60, .max_size = 2000, .required_tags = {"long history"}},
                    [](Case& example) { example.require_match_with_models(*lock_histories()); }));
}

TEST(SchedProperty, MatchesTheModelAfterEveryStep) {
  EXPECT_TRUE(
      holds({.max_size = 70,
             .required_tags = {"runs that touch", "wait inside a scope", "nested scopes", "fiber whose host waited"}},
            [](Case& example) { require_match_after_every_step(*sched_worlds(), example); }));
}

TEST(SchedProperty, MatchesTheModelOnLossyStreams) {
  EXPECT_TRUE(holds({.cases = 3000,
                     .required_tags = {"lost_switch", "lost marker", "repeated switch", "runs that overlap",
                                       "wait across a scope's edge", "unmatched_end", "unmatched_fiber"}},
                    [](Case& example) { example.require_match_with_models(*damaged(switch_streams())); }));
}

}  // namespace
}  // namespace ringside::generators
