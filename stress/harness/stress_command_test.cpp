#include <gmock/gmock.h>

#include "replay/workspace.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;
using StressCommand = Workspace;

TEST_F(StressCommand, ABrokenLockIsReportedAndItsSavedLogsReplay) {
  const Outcome outcome = run("RINGSIDE_FAILURES='saved logs' ringside-stress broken-lock --seconds 60");
  ASSERT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("FAILED: overlap"));
  const Outcome shrunk = run(printed_command(outcome.out));
  EXPECT_EQ(shrunk.status, 1);
  EXPECT_THAT(shrunk.out, HasSubstr(": 2 events"));
  EXPECT_EQ(run("ringside replay 'saved logs/lock-stress.replay'").status, 1);
}

TEST_F(StressCommand, ARunWithoutContentionIsNoPass) {
  const Outcome outcome = run("ringside-stress --threads 1 --visitors 0 --seconds 0.05");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("ring: NOT A PASS"), HasSubstr("locks: NOT A PASS")));
}

TEST_F(StressCommand, TakesASavedRoundAndRefusesARingThatWouldLoseEvents) {
  write("round.toml", "seconds = 0.05\nthreads = 3\nvisitors = 1\ncapacity = 2\nseed = 9\n");
  EXPECT_THAT(run("ringside-stress ring --config round.toml").out,
              HasSubstr("seed 9\nring: 1 round with up to 3 writers and 1 visitor"));
  EXPECT_THAT(run("ringside-stress locks --config round.toml").err, HasSubstr("must be at least 32"));
  EXPECT_EQ(run("ringside-stress --capacity 6").status, 2);
}

}  // namespace
}  // namespace ringside
