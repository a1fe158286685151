#include <fmt/format.h>
#include <gmock/gmock.h>

#include "replay/workspace.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;
using ExploreCommand = Workspace;

TEST_F(ExploreCommand, TheStoredScheduleStillTearsTheTextbookRing) {
  const Outcome outcome = run("ringside-explore replay " +
                              support::shell_word(RINGSIDE_SOURCE_DIR "/fixtures/schedules/torn-read.schedule"));
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("assertion: a visited sample is whole"), HasSubstr("STALE")));
}

TEST_F(ExploreCommand, TheStoredScheduleOfVersionTwoStillReusesItsBlock) {
  const Outcome outcome = run("ringside-explore replay " +
                              support::shell_word(RINGSIDE_SOURCE_DIR "/fixtures/schedules/reused-address.schedule"));
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("chooses 1"), HasSubstr("a block that thread 1 frees")));
}

TEST_F(ExploreCommand, TheStoredScheduleOfVersionThreeStillRaces) {
  const Outcome outcome = run("ringside-explore replay " +
                              support::shell_word(RINGSIDE_SOURCE_DIR "/fixtures/schedules/relaxed-unlock.schedule"));
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("data race"));
}

TEST_F(ExploreCommand, ThePrintedCommandReplaysTheSameHistory) {
  const auto history = [](const std::string& text) {
    return text.substr(
        0, text.rfind('\n', std::min({text.find("A stronger order"), text.find("The random"), text.find("Replayed")})));
  };
  const Outcome found = run("ringside-explore run textbook-ring --random --seed 5");
  const Outcome again = run(printed_command(found.out));
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, HasSubstr("History:"));
  EXPECT_EQ(history(again.out), history(found.out));
  EXPECT_EQ(run("ringside-explore run textbook-ring --random --seed 5").out, found.out);
}

TEST_F(ExploreCommand, AnswersLitmusProgramsAndNamesABadLine) {
  write("a.jsonl", R"({"name":"one","threads":[[{"op":"exchange","loc":"x","value":1,"reg":"r10","order":"relaxed"}],)"
                   R"([{"op":"load","loc":"x","reg":"r2","order":"acquire"}]]})"
                   "\r\n\r\n"
                   R"({"name":"two","threads":[[{"op":"swap","order":"relaxed"}]]})");
  const Outcome outcome = run("ringside-explore litmus a.jsonl");
  EXPECT_EQ(outcome.out, R"({"executions":2,"name":"one","outcomes":["r2=0 r10=0 x=1","r2=1 r10=0 x=1"]})"
                         "\n");
  EXPECT_THAT(outcome.err, HasSubstr("a.jsonl:3: op is \"swap\""));
  EXPECT_EQ(outcome.status, 2);
}

TEST_F(ExploreCommand, AReplayThatNoCheckTakesIsNoPass) {
  const Outcome outcome =
      run("RINGSIDE_REPLAY=" + support::shell_word(RINGSIDE_SOURCE_DIR "/fixtures/schedules/torn-read.schedule") +
          " ringside-explorer-tests --gtest_filter=Nothing");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("no check named textbook-ring ran"));
}

TEST_F(ExploreCommand, NoShardPassesWithoutFindingTheFailureThatIsExpected) {
  for (const std::string shard : {"1/2", "2/2"}) {
    // One execution is too few to tear the ring.
    const Outcome missed = run("ringside-explore run textbook-ring --executions 1 --shard " + shard);
    EXPECT_EQ(missed.status, 1) << shard;
    EXPECT_THAT(missed.out, HasSubstr("MISSED the assertion"));
    EXPECT_EQ(run("RINGSIDE_SHARD=" + shard + " ringside-explore run textbook-ring --executions 1").status, 1) << shard;

    const Outcome found = run("ringside-explore run textbook-ring --shard " + shard);
    EXPECT_EQ(found.status, 0) << shard;
    EXPECT_THAT(found.out, HasSubstr("that is its expected verdict"));
    EXPECT_THAT(run("ringside-explore run lane-4-slots --shard " + shard).out, HasSubstr("shard " + shard));
  }
}

TEST_F(ExploreCommand, WrongUsageGivesStatusTwo) {
  for (const char* const arguments :
       {"run no-such-check", "run dekker --shard 3/2", "replay gone.schedule", "litmus", "audit"}) {
    EXPECT_EQ(run(std::string("ringside-explore ") + arguments).status, 2) << arguments;
  }
}

// The manual's own example, so that the manual stays true.
TEST_F(ExploreCommand, AnotherProjectFindsThePackageAndReplaysItsFailure) {
  const std::string manual = support::shell_word(RINGSIDE_SOURCE_DIR "/docs/checking.md");
  const auto extract = [&](const std::string& language, const std::string& file) {
    return fmt::format("awk '/^```/ && inside {{ exit }} inside; /^```{}/ {{ inside = 1 }}' {} > {} && ", language,
                       manual, file);
  };
  const Outcome built = run(extract("cmake", "CMakeLists.txt") + extract("cpp", "queue_check.cpp") +
                            fmt::format("cmake --install {} --prefix installed && cmake -G Ninja -B build "
                                        "-DCMAKE_PREFIX_PATH=$PWD/installed && cmake --build build",
                                        support::shell_word(RINGSIDE_BIN_DIR "/..")));
  ASSERT_EQ(built.status, 0) << built.out << built.err;
  const Outcome found = run("build/queue_check");
  EXPECT_THAT(found.out, testing::ContainsRegex(
                             "data race.*writes box.letter at queue_check.cpp.*reads box.letter at queue_check.cpp"));
  EXPECT_THAT(run(printed_command(found.out)).out, testing::ContainsRegex("data race.*Replayed from"));

  const Outcome mended =
      run("sed -i 's/true, std::memory_order_relaxed/true, std::memory_order_release/' queue_check.cpp && cmake "
          "--build build && build/queue_check");
  EXPECT_EQ(mended.status, 0) << mended.out;
  EXPECT_THAT(run(printed_command(found.out)).out, HasSubstr("no longer fits"));
  EXPECT_THAT(run("sed -i 's/^check .*/check other/' failures/*; " + printed_command(found.out)).err,
              HasSubstr("no check named other ran"));
}

}  // namespace
}  // namespace ringside
