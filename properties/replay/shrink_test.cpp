#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "replay/workspace.hpp"
#include "shrink/minimise.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;
using ShrinkCommand = Workspace;

std::string turns(int first, int count) {
  std::string text;
  for (int turn = first; turn < first + count; ++turn) {
    text +=
        fmt::format("{0}0 t{1} wait l{2}\n{0}1 t{1} obtain l{2}\n{0}5 t{1} release l{2}\n", turn, turn % 7, turn % 3);
  }
  return text;
}

TEST(Minimise, KeepsOnlyWhatTheFailureNeeds) {
  std::vector<int> items(1000);
  std::iota(items.begin(), items.end(), 0);
  const std::vector<int> needed{0, 421, 422, 999};
  const auto has_needed = [&](const std::vector<int>& rest) { return std::ranges::includes(rest, needed); };
  EXPECT_FALSE(shrink::minimise(items, 5000, has_needed));
  EXPECT_TRUE(items.size() > needed.size() && has_needed(items));
  EXPECT_TRUE(shrink::minimise(items, 1'000'000, has_needed));
  EXPECT_EQ(items, needed);
}

TEST_F(ShrinkCommand, OneOverlapInThirtyThousandEventsComesDownToItsTwoObtains) {
  write("big.replay", "lock l0 mutex\nlock l1 mutex\n" + turns(1, 5000) +
                          "50010 A obtain l1\n50011 B obtain l1\n50012 A release l1\n50013 B release l1\n" +
                          turns(5002, 5000));
  const Outcome outcome = run("ringside shrink big.replay --fail-on overlap -o \"it's small.replay\"");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(
      read("it's small.replay"),
      "ringside 1\n# The overlap at big.replay:15004, shrunk.\nlock l1 mutex\n50010 A obtain l1\n50011 B obtain l1\n");
  EXPECT_EQ(run(printed_command(outcome.out)).status, 1);
}

TEST_F(ShrinkCommand, PrintsNoEscapeCodeOfItsOutputsName) {
  write("run.replay", kOverlap);
  const Outcome outcome = run("ringside shrink run.replay --fail-on overlap -o 'a\033[31m.replay'");
  EXPECT_EQ(std::pair(outcome.status, outcome.out.find('\033')), std::pair(0, std::string::npos));
}

TEST_F(ShrinkCommand, KeepsTheEventsThatAFindingDependsOn) {
  write("a.replay", "ring 2\n0 A claim\n0 A publish x\n0 A publish y\nticks 1 2 3\n" + turns(1, 20));
  EXPECT_EQ(run("ringside shrink a.replay --fail-on any -o b.replay").status, 0);
  EXPECT_THAT(read("b.replay"), testing::EndsWith("shrunk.\nring 2\n0 A publish y\n"));
}

TEST_F(ShrinkCommand, AFailedExpectationKeepsItsActualValue) {
  write("a.replay",
        turns(1, 50) + "600 A wait l0\n600 B wait l0\nexpect findings count=0\nexpect lock l0 max_waiters=1\n");
  const Outcome outcome = run("ringside shrink a.replay -o b.replay");
  EXPECT_THAT(read("b.replay"),
              testing::EndsWith("shrunk.\n600 A wait l0\n600 B wait l0\n\nexpect lock l0 max_waiters=1\n"));
  EXPECT_THAT(run(printed_command(outcome.out)).err, HasSubstr("expected max_waiters=1, actual max_waiters=2"));
}

TEST_F(ShrinkCommand, WithNothingToKeepItSaysSoAndLeavesTheOutputAlone) {
  write("a.replay", "0 A release m\n");
  write("b.replay", "precious");
  const Outcome outcome = run("ringside shrink a.replay --fail-on overlap -o b.replay");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("try --fail-on unmatched_release"));
  EXPECT_EQ(read("b.replay"), "precious");
}

}  // namespace
}  // namespace ringside
