#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "replay/workspace.hpp"
#include "report/text/table.hpp"

namespace ringside {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using ReplayCommand = Workspace;

TEST_F(ReplayCommand, FindingsFailOnlyWhenNamed) {
  write("a.replay", kOverlap);
  EXPECT_THAT(run("ringside replay a.replay").out,
              HasSubstr("a.replay:3: overlap: B obtains m while A holds it (line 1)"));
  EXPECT_EQ(run("ringside replay a.replay").status, 0);
  EXPECT_EQ(run("ringside replay --fail-on lost_switch a.replay").status, 0);
  EXPECT_EQ(run("ringside replay --fail-on lost_switch,OVERLAP a.replay").status, 1);
  EXPECT_EQ(run("ringside replay a.replay --json --fail-on any").status, 1);
}

TEST_F(ReplayCommand, WrongUsageAndBadInputGiveStatusTwo) {
  write("a.replay", kOverlap);
  write("bad.replay", "ringside 1\n0 A relase m\n");
  write("notes/readme.txt", "hello\n");
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"bad.replay", "bad.replay:2: unknown verb"},
           {"notes/readme.txt", "notes/readme.txt:1: not a Ringside log"},
           {"notes", "no log or trace is in the folder"},
           {"gone.replay", "gone.replay: cannot open: No such file"},
           {"--fail-on overlaps a.replay", "unknown kind of finding \"overlaps\""},
           {"--update - < a.replay", "--update needs a text log in a file"},
           {"a.replay > /dev/full", "cannot write"},
           {"", "PATH is required"}}) {
    const Outcome outcome = run("ringside replay " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(ReplayCommand, AFolderGivesALineAFixtureAndACount) {
  write("all/good.replay", "ticks 0 1 1\nexpect ticks 1 us=1000000\n");
  write("all/deep/wrong.replay", "ticks 0 1 1\nexpect ticks 1 us=7\n");
  write("all/notes.md", "Some notes.\n");
  const Outcome outcome = run("ringside replay all");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out,
            "FAIL  all/deep/wrong.replay: 1 check failed\nok    all/good.replay: invariants hold, 1 expectation met\n"
            "1 passed, 1 failed, 1 skipped (not logs or traces)\n");
  EXPECT_EQ(outcome.err, "all/deep/wrong.replay:2: expectation failed: ticks 1: expected us=7, actual us=1000000\n");

  EXPECT_EQ(run("ringside replay --update all && ringside replay all").status, 0);
  EXPECT_EQ(read("all/notes.md"), "Some notes.\n");
  write("all/broken.replay", "garbage\n");
  EXPECT_EQ(run("ringside replay all").status, 2);
}

TEST_F(ReplayCommand, AFailedUpdateLeavesTheFixtureWhole) {
  const std::string text = "#" + std::string(2000, '-') + "\n" + kOverlap;
  write("a.replay", text);
  const Outcome outcome = run(disk_of(1) + "trap '' XFSZ; ringside replay --update a.replay; ls");
  EXPECT_THAT(outcome.err, HasSubstr("cannot write a.replay"));
  EXPECT_EQ(outcome.out, "a.replay\n");
  EXPECT_EQ(read("a.replay"), text);
}

TEST_F(ReplayCommand, JsonFromStandardInputHasDetailOnlyOnRequest) {
  write("a.replay", kOverlap);
  const json brief = json::parse(run("cat a.replay | ringside replay --json -").out);
  EXPECT_EQ(brief["locks"][0]["threads"][1]["wait_ns"], 8);
  EXPECT_EQ(brief["findings"][0]["line"], 3);
  EXPECT_FALSE(brief["locks"][0]["threads"][1].contains("segments"));
  EXPECT_EQ(json::parse(run("ringside replay --json --detail a.replay").out)["locks"][0]["threads"][1]["segments"][1],
            json::parse(R"({"from_event": 2, "to_event": null, "state": "holding"})"));
}

TEST_F(ReplayCommand, NamesStayText) {
  write("a.replay", "0 \"\\u{1b}[2J\\\"\" obtain \"m\xFF\"\n");
  EXPECT_THAT(run("ringside replay a.replay").out,
              testing::AllOf(HasSubstr(R"("\x1b[2J\"")"), HasSubstr(R"("m\xff")")));
  EXPECT_EQ(json::parse(run("ringside replay --json a.replay").out)["locks"][0]["threads"][0]["name"], "\x1B[2J\"");
}

TEST_F(ReplayCommand, AStarvedWaiterRanksItsLockFirst) {
  write("a.replay",
        "0 A obtain busy\n0 B wait busy\n50 A release busy\n50 B obtain busy\n60 C release partial\n"
        "70 C obtain stuck\n70 D wait stuck\n2000070 B release busy\n");
  const std::string summary = run("ringside replay a.replay").out;
  EXPECT_THAT(summary, ContainsRegex("stuck +2.00 ms.*\n +busy +50 ns.*\n +partial .*figures miss a hold"));
  EXPECT_THAT(summary, ContainsRegex("D +waits for +stuck +2.00 ms"));
}

TEST(Readable, ChoosesTheUnitAfterRounding) {
  EXPECT_EQ(report::readable(Duration{999}), "999 ns");
  EXPECT_EQ(report::readable(Duration{12'345}), "12.3 µs");
  EXPECT_EQ(report::readable(Duration{999'600}), "1.00 ms");
  EXPECT_EQ(report::readable(Duration{7'200'000'000'000}), "7,200 s");
}

}  // namespace
}  // namespace ringside
