// A failure is never dropped, swapped or lost, and a correct program is never blamed.
#include "hunt/hunt_fixture.hpp"

namespace ringside {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

using Verdicts = Hunt;

TEST_F(Verdicts, ACycleIsADeadlockWhoeverElseRunsUnlessSomethingEndsIt) {
  const nlohmann::json failure = failure_of("ringside-hunted-plain heartbeat wrong", "--runs 100 --max-steps 2000000");
  EXPECT_EQ(failure["kind"], "deadlock");
  EXPECT_THAT(
      failure["message"],
      ContainsRegex("waits to lock `[^;]*inner_lock` at verdict_subjects.cpp:[0-9]+; waits to lock `.*outer_lock`"));
  EXPECT_EQ(failure_of("ringside-hunted-plain left-behind wrong")["kind"], "deadlock");
  for (const char* const scenario : {"heartbeat", "left-behind", "cancelled-cycle"})
    expect_pass(std::string("ringside-hunted-plain ") + scenario, "--runs 20");
}

TEST_F(Verdicts, ARunThatIsCutOffIsToldAndALongOneIsNoPass) {
  const std::string options = "--seconds 1.5 --max-steps 4000000000 --max-silence 100";
  const std::string after_one_pass = "sh -c 'test -e ran && exec ringside-hunted-plain {}; touch ran'";
  expect_refusal(hunt(fmt::format(fmt::runtime(after_one_pass), "sleeps-on"), options),
                 "run 2 was cut off after .* It may hang");
  prepare("rm ran");
  EXPECT_THAT(hunt(fmt::format(fmt::runtime(after_one_pass), "counts"), options).out, HasSubstr("Run 2 was cut off"));
}

TEST_F(Verdicts, AFailureWhoseLeftoversHideItIsToldAndSavedAsItWas) {
  const Outcome outcome = hunt("ringside-hunted-plain scratch wrong");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("expected both updates"), HasSubstr("It is not shrunk"), Not(HasSubstr("not flaky"))));
  EXPECT_THAT(run("rmdir scratch; ringside rerun found -- ringside-hunted-plain scratch wrong").err,
              HasSubstr("expected both updates"));
  EXPECT_THAT(hunt("ringside-hunted-plain fails-once").out, HasSubstr("under the same schedule it then passed"));
  EXPECT_THAT(hunt("mkdir once").out, HasSubstr("Earlier runs passed, and every run fails now"));
}

TEST_F(Verdicts, ShrinkingHoldsToTheFailureThatWasFound) {
  write("second", "");
  int first_kind = 0;
  for (int seed = 1; seed <= 12; ++seed) {
    const Outcome outcome = hunt("ringside-hunted-plain two-ways wrong", fmt::format("--seed {} --json", seed));
    const nlohmann::json failure = nlohmann::json::parse(outcome.out)["failure"];
    const bool is_first_kind = failure.value("message", "").find("loses_an_update") != std::string::npos;
    EXPECT_EQ(failure["preemptions"] != 0, is_first_kind) << "seed " << seed;
    EXPECT_LE(failure["preemptions"], 2) << "seed " << seed;
    first_kind += is_first_kind ? 1 : 0;
  }
  EXPECT_GT(first_kind, 0);
}

TEST_F(Verdicts, APlainRunDecidesWhetherTheHuntMayBeTheCause) {
  EXPECT_THAT(hunt("false").out, HasSubstr("It is not flaky"));
  const Outcome outcome = hunt("sh -c 'test -z \"$RINGSIDE_HUNT_REGION\"'");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("the hunt may be the cause"), Not(HasSubstr("not flaky"))));
}

TEST_F(Verdicts, AComputationThatLinuxWouldHaveInterruptedIsNamedAsASuspect) {
  EXPECT_THAT(
      hunt("ringside-hunted-plain long-computation", "--max-delay 0 --max-silence 60 --runs 1 --seconds 12").out,
      HasSubstr("computed for long with no step"));
  EXPECT_THAT(hunt("ringside-hunted-plain two-ways wrong").out, Not(HasSubstr("computed for long")));
}

TEST_F(Verdicts, ALongTimeoutDoesNotFireOverHonestWork) {
  expect_pass("ringside-hunted-plain watchdog", "--runs 3");
  expect_pass("ringside-hunted-plain slow-answer", "--runs 3");
}

TEST_F(Verdicts, ARerunThatNeverComesNearTheFailureSaysThatNothingWasTested) {
  ASSERT_EQ(hunt("ringside-hunted-plain two-ways wrong").status, 1);
  for (const char* const command : {"true", "ringside-hunted-plain close"}) {
    const Outcome outcome = rerun(command);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, ContainsRegex("\nringside: nothing was tested: [^\n]*\n$")) << command;
  }
  EXPECT_THAT(rerun("ringside-hunted-plain two-ways").err, EndsWith("the program passed\n"));
}

TEST_F(Verdicts, EachRunAndEachJobGetsTheInputWhole) {
  write("input", "x");
  const std::string hunting = "ringside hunt --runs 300 -j 3 -- ringside-hunted-plain input";
  for (const std::string& command :
       {hunting + " <input", "printf x | " + hunting, "(sleep 0.3; printf x) | " + hunting})
    EXPECT_EQ(run(command).status, 0) << command;
  EXPECT_EQ(run("echo kept | { sleep 0.1; ringside hunt --runs 1 -- true >told; cat; }").out, "kept\n");
  expect_refusal(run("mkfifo endless; ringside hunt --max-silence 0.1 -- ringside-hunted-plain input <>endless"),
                 "thread 0, at system_subjects.cpp:[0-9]+, waits for input from outside");
}

TEST_F(Verdicts, ASkippedTestAndAChildWithASmallStackAreNotBlamed) {
  const Outcome skipped = hunt("sh -c 'exit 77'", "");
  EXPECT_EQ(skipped.status, 0);
  EXPECT_THAT(skipped.out, testing::StartsWith("skipped: "));
  expect_pass("ringside-hunted-plain small-stack", "--runs 3");
}

TEST_F(Verdicts, NothingIsWrittenOverButAScheduleOfTheSameFailure) {
  write("program", "#!/bin/sh\n");
  expect_refusal(run("ringside hunt -o program -- false"), "is no schedule of a hunt");
  EXPECT_EQ(read("program"), "#!/bin/sh\n");
  for (const char* const scenario : {"mutex", "crash", "mutex"}) {
    EXPECT_EQ(run(fmt::format("ringside hunt -- ringside-hunted-plain {0} wrong; ringside hunt -o found -- "
                              "ringside-hunted-plain {0} wrong",
                              scenario))
                  .status,
              1);
  }
  EXPECT_EQ(run("grep -c SIGSEGV failures/* | sed 's/:[1-9].*/:1/'").out,
            "failures/ringside-hunted-plain-2.schedule:1\nfailures/ringside-hunted-plain.schedule:0\n");
  EXPECT_THAT(read("found-3"), HasSubstr("SIGSEGV"));
}

TEST_F(Verdicts, AFailureIsToldThoughItCannotBeSavedWhereItShould) {
  const Outcome outcome = run("TMPDIR=. ringside hunt -o /dev/full -- ringside-hunted-plain mutex wrong");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("expected both updates"), HasSubstr("could not be saved")));
  EXPECT_EQ(run(printed_command(outcome.out)).status, 1);
}

TEST_F(Verdicts, TheWatchdogSwallowsNoSignalOfTheProgram) {
  const Outcome hunted = hunt("ringside-hunted-plain raises", "--runs 6 --no-breakpoints");
  EXPECT_EQ(hunted.status, 0) << hunted.out << hunted.err;
}

TEST_F(Verdicts, ASignalOrTheEndOfTheTimeStillGivesTheSummaryAndTheFailure) {
  const auto terminated = [&](const std::string& script) {
    write("script", script);
    return run(
        "rm -f ran again; ringside hunt --runs 1000000000 --max-silence 100 -o found -- sh script & until test -e "
        "again; do sleep 0.01; done; kill $!; wait $!");
  };
  const Outcome searching = terminated("test -e ran && touch again; touch ran");
  EXPECT_EQ(searching.status, 128 + SIGTERM);
  EXPECT_THAT(searching.out, HasSubstr("interrupted, with no failure: "));
  // Its first run fails, and the one that should confirm that never ends.
  const Outcome confirming =
      terminated("test -e ran && touch again && exec ringside-hunted-plain counts; touch ran; echo broken; false");
  EXPECT_EQ(confirming.status, 1);
  EXPECT_THAT(confirming.out, AllOf(HasSubstr("broken"), HasSubstr("stopped before it could confirm")));
  EXPECT_THAT(read("found"), HasSubstr("message broken"));
  EXPECT_THAT(run("rm ran; ringside hunt --seconds 1 --max-silence 100 -- sh script").out,
              HasSubstr("stopped before it could confirm"));
}

TEST_F(Verdicts, WithStatusTwoTheJsonHasTheError) {
  for (const char* const rest : {"-- no-such-program", "--runs 0 -- true"}) {
    const Outcome outcome = run(std::string("ringside hunt --json ") + rest);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(nlohmann::json::parse(outcome.out).contains("error")) << rest;
  }
}

TEST_F(Verdicts, AddressSanitizerBuildsRunAndTheirReportIsTold) {
  for (const std::string program : {"ringside-hunted-asan", "ringside-hunted-asan-linked"})
    expect_pass(program, "--runs 20");
  EXPECT_THAT(hunt("ringside-hunted-asan wrong").out,
              ContainsRegex("freed by thread.*FAILED[^\n]*\n  SUMMARY: AddressSanitizer: heap-use-after-free"));
  EXPECT_THAT(rerun("ringside-hunted-asan wrong").err,
              AllOf(HasSubstr("use-after-free"), Not(HasSubstr("no longer fits"))));
}

TEST_F(Verdicts, ThreadSanitizerBuildsGetTheCurrentLibraryAndItsOrders) {
  expect_pass("ringside-hunted-tsan versions", "--runs 2");
  expect_pass("ringside-hunted-tsan library-order", "--runs 20");
  expect_pass("ringside-hunted-tsan reused-descriptor", "--runs 5");
}

TEST_F(Verdicts, TheSanitizersSuppressionsAreHonouredForEitherStack) {
  const auto with = [&](const std::string& rules, const char* scenario) {
    write("known", rules);
    return run(fmt::format(
        "TSAN_OPTIONS='verbosity=0 suppressions=known' ringside hunt --runs 20 -- ringside-hunted-tsan known-race {}",
        scenario));
  };
  for (const char* const rules :
       {"race:count_a_hit", "\xEF\xBB\xBF# Known\r\n\r\n  Race:^count_*hit$ \r\nmutex:other\r\n", "race:statistic"})
    EXPECT_EQ(with(rules, "").status, 0) << rules;
  EXPECT_EQ(with("race_top:count_a_hit", "").status, 1);
  EXPECT_THAT(with("race:count_a_hit", "wrong").out, HasSubstr("`balance`"));
  expect_refusal(with("\ncount_a_hit", ""), "known:2: a suppression is TYPE:PATTERN");
}

}  // namespace
}  // namespace ringside
