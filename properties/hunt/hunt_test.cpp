#include "hunt/hunt_fixture.hpp"

namespace ringside {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct Twin {
  const char* command;
  const char* kind;
};

std::ostream& operator<<(std::ostream& stream, const Twin& twin) { return stream << twin.command; }

class Twins : public Hunt, public testing::WithParamInterface<Twin> {};

TEST_P(Twins, TheWrongOneAloneFailsAndRerunsAlike) {
  const std::string right = std::string("ringside-hunted-") + GetParam().command;
  expect_pass(right);
  const nlohmann::json failure = failure_of(right + " wrong");
  EXPECT_EQ(failure.value("kind", ""), GetParam().kind);
  const Outcome first = rerun(right + " wrong");
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.err, Not(HasSubstr("no longer fits")));
  EXPECT_EQ(rerun(right + " wrong").err, first.err);
}

constexpr Twin kTwins[]{
    {"plain mutex", "signal"},
    {"plain recursive", "signal"},
    {"plain rwlock", "signal"},
    {"plain c11", "signal"},
    {"plain spin-lock", "signal"},
    {"plain semaphore", "signal"},
    {"plain futex", "deadlock"},
    {"plain second-read", "deadlock"},
    {"plain initialiser", "deadlock"},
    {"plain notify", "signal"},
    {"plain ends", "signal"},
    {"plain crash", "signal"},
    {"plain event-loop", "deadlock"},
    {"plain socket", "signal"},
    {"plain signal", "deadlock"},
    {"plain processes", "signal"},
    {"plain folder", "signal"},
    {"plain short-write", "signal"},
    {"plain close", "deadlock"},
    {"plain carry", "signal"},
    {"plain guard-timer", "signal"},
    {"plain spins", "signal"},
    {"tsan publish", "signal"},
    {"tsan fences", "data_race"},
    {"tsan sequence", "data_race"},
    {"tsan buffering", "signal"},
    {"tsan fenced-buffering", "signal"},
    {"tsan coherence", "signal"},
    {"tsan store-load-fence", "signal"},
#ifndef __clang__  // clang does not say that it is weak.
    {"tsan weak-exchange", "signal"},
#endif
    {"tsan shared-lock", "data_race"},
    {"tsan free", "data_race"},
    {"tsan memcmp", "data_race"},
    {"tsan strcpy", "data_race"},
    {"tsan snprintf", "data_race"},
    {"tsan write", "data_race"},
    {"tsan freed-condition", "data_race"},
    {"tsan dup2", "data_race"},
    {"tsan new-barrier", "data_race"},
    {"tsan stream-lock", "data_race"},
    {"tsan try-lock", "data_race"},
};

INSTANTIATE_TEST_SUITE_P(Hunt, Twins, testing::ValuesIn(kTwins), [](const testing::TestParamInfo<Twin>& twin) {
  std::string name = twin.param.command;
  std::ranges::replace_if(name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
});

// --no-spurious: a spurious wake-up would change the order too.
TEST_F(Hunt, ANotificationMayPassOverTheOldestWaiter) {
  EXPECT_EQ(failure_of("ringside-hunted-plain notify wrong", "--runs 400 --no-spurious").value("kind", ""), "signal");
}

TEST_F(Hunt, CorrectProgramsPass) {
  for (const char* const scenario :
       {"pipe", "packets", "terminal", "timers", "children", "file-locks", "processors", "many", "clock"})
    expect_pass(std::string("ringside-hunted-plain ") + scenario, "--runs 8");
  expect_pass("ringside-hunted-tsan orders");
  expect_pass("ringside-hunted-tsan once");
}

TEST_F(Hunt, APassSaysHowMuchItSawAndWhatItCouldNot) {
  EXPECT_THAT(
      hunt("ringside-hunted-plain mutex", "--runs 50").out,
      AllOf(HasSubstr("passed: 50 runs in 2 distinct orders, with up to 3 threads"), HasSubstr("-fsanitize=thread")));
  EXPECT_THAT(hunt("true", "--runs 2").out, HasSubstr("started no thread"));
  EXPECT_THAT(hunt("true", "--runs 5 --shard 2/2 --json").out,
              AllOf(HasSubstr("\"runs\":2,"), HasSubstr("\"failure\":null")));
  EXPECT_FALSE(std::filesystem::exists(path("found")));
}

TEST_F(Hunt, ShrinksToOnePreemptionTellsItWithLinesAndPrintsTheCommandThatRerunsIt) {
  const Outcome outcome = run("ringside hunt -- ringside-hunted-plain mutex wrong");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("expected both updates\n"), HasSubstr("fails with 1 preemption:"),
                                 ContainsRegex("thread . .*is stopped .* at thread_subjects.cpp:[0-9]+"),
                                 ContainsRegex("thread 0 gets SIGABRT at subject.hpp:[0-9]+")));
  EXPECT_EQ(run(printed_command(outcome.out)).status, 1);
  ASSERT_EQ(run("ringside report failures/ringside-hunted-plain.schedule -o page.html").status, 0);
  EXPECT_THAT(read("page.html"), HasSubstr("is stopped"));
}

TEST_F(Hunt, FindsOneOrderAmongHundredsOfThreadsInAFewRuns) {
  EXPECT_EQ(failure_of("ringside-hunted-plain many wrong", "--runs 200")["preemptions"], 1);
}

TEST_F(Hunt, ADeadlockGivesEachThreadsWaitHolderAndStack) {
  EXPECT_THAT(hunt("ringside-hunted-plain orders wrong").out,
              AllOf(HasSubstr("thread 1 waits to lock `second_lock`, held by thread 2"),
                    HasSubstr("thread 2 waits to lock `first_lock`, held by thread 1"),
                    HasSubstr("thread 0 waits to join thread"), HasSubstr("opposite_orders@thread_subjects.cpp:")));
}

TEST_F(Hunt, AThreadThatPollsForEverIsAHang) {
  expect_pass("ringside-hunted-plain polls");
  EXPECT_EQ(failure_of("ringside-hunted-plain polls wrong", "--runs 400 --max-steps 2000000")["kind"], "hang");
  EXPECT_THAT(rerun("ringside-hunted-plain polls wrong").err,
              HasSubstr("thread 0 keeps running at thread_subjects.cpp:"));
}

TEST_F(Hunt, ARunThatOnlyTheSearchMadeLongIsNoHang) {
  expect_pass("ringside-hunted-plain spinning-workers", "--runs 40 --max-steps 200000");
  // The hunt must not starve a thread for long, or the spinning workers would take a thousand times as many steps.
  EXPECT_THAT(hunt("ringside-hunted-plain spinning-workers", "--runs 40").out,
              ContainsRegex("threads and ([0-2],)?[0-9]{3},[0-9]{3} steps"));
}

TEST_F(Hunt, AFailureThatNeedsADelaySaysHowLong) {
  expect_pass("ringside-hunted-plain sleep");
  EXPECT_THAT(hunt("ringside-hunted-plain sleep wrong").out, HasSubstr("delayed by 20 ms"));
  expect_pass("ringside-hunted-plain sleep wrong", "--runs 100 --max-delay 19");
}

TEST_F(Hunt, ARaceNamesBothAccessesAndOnceAllowedIsTriedInEachOrder) {
  EXPECT_THAT(hunt("ringside-hunted-tsan fences wrong").out,
              ContainsRegex("thread 1 writes `payload` at memory_subjects.cpp:.*thread 2 reads it at memory_subjects"));
  expect_pass("ringside-hunted-tsan pair", "--runs 100 --allow-races");
  EXPECT_EQ(failure_of("ringside-hunted-tsan pair wrong", "--runs 100 --allow-races")["kind"], "signal");
  EXPECT_THAT(rerun("ringside-hunted-tsan pair wrong").err, HasSubstr("expected both halves"));
}

TEST_F(Hunt, AStaleReadIsToldAndCanBeTurnedOff) {
  EXPECT_THAT(hunt("ringside-hunted-tsan publish wrong").out,
              HasSubstr("loads the stale value 0 from the atomic `left_flag`"));
  expect_pass("ringside-hunted-tsan publish wrong", "--runs 100 --no-stale-reads");
}

TEST_F(Hunt, ClocksChanceAndAddressesRepeatAndAFailureInEveryRunIsToldApart) {
  EXPECT_EQ(failure_of("ringside-hunted-plain varies", "--start 1900000000")["flaky"], false);
  const Outcome first = rerun("ringside-hunted-plain varies");
  EXPECT_THAT(first.out, HasSubstr(" 1900000000\n"));
  for (int again = 0; again < 5; ++again) EXPECT_EQ(rerun("ringside-hunted-plain varies").out, first.out);
  EXPECT_EQ(failure_of("ringside-hunted-plain mutex wrong")["flaky"], true);
}

TEST_F(Hunt, AFailureAndItsAddressesComeInEachOfAHundredRerunsInDocker) {
  for (const char* const scenario : {"mutex wrong", "varies"}) {
    const Outcome outcome =
        run(fmt::format("ringside-as-in-docker sh -c 'ringside hunt -o found -- ringside-hunted-plain {0} >told; for "
                        "again in $(seq 100); "
                        "do ringside rerun found -- ringside-hunted-plain {0} >printed 2>&1; echo $? $(cksum "
                        "<printed); done' | uniq -c",
                        scenario));
    EXPECT_THAT(outcome.out, testing::MatchesRegex(" *100 1 [0-9 ]*\n")) << outcome.err << read("told");
  }
}

TEST_F(Hunt, TheResultDoesNotDependOnTheNumberOfJobs) {
  for (const char* const command : {"ringside-hunted-tsan coherence wrong", "ringside-hunted-tsan coherence"}) {
    const std::string printed = hunt(command, "--runs 200 --seed 5 --start 1900000000 -j 1").out;
    const std::string saved = read("found");
    EXPECT_EQ(hunt(command, "--runs 200 --seed 5 --start 1900000000 -j 3").out, printed);
    EXPECT_EQ(read("found"), saved);
  }
}

TEST_F(Hunt, FindsAFailureBehindAScriptThatClearsTheEnvironment) {
  const std::string script = "bash -c 'sleep 100 | cat; env -i $(which ringside-hunted-plain) mutex wrong || exit 9'";
  EXPECT_EQ(failure_of(script)["kind"], "exit");
  EXPECT_THAT(rerun(script).err, AllOf(HasSubstr("exited with status 9"), HasSubstr("gets SIGABRT")));
}

TEST_F(Hunt, AfterAFixTheRerunSaysWhereTheScheduleStopsFittingAndPasses) {
  ASSERT_EQ(hunt("ringside-hunted-plain mutex wrong").status, 1);
  const Outcome outcome = rerun("ringside-hunted-plain mutex");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, ContainsRegex("no longer fits the schedule at step [0-9]+, where thread"));
}

TEST_F(Hunt, WhatItCannotControlIsRefusedWithTheThreadAndThePlace) {
  expect_refusal(hunt("ringside-hunted-plain counts", "--max-silence 0.2"),
                 "thread 0, at thread_subjects.cpp:[0-9]+, has run for too long with no step");
  expect_refusal(hunt("ringside-hunted-plain traces"),
                 "thread 0, at kernel_subjects.cpp:[0-9]+, .*does not support: ptrace");
  expect_refusal(run("ringside-hunted-plain without-dispatch"), "needs syscall user dispatch");
  expect_refusal(hunt("ringside-subject-static"), "statically linked");
  expect_refusal(hunt("sh -c 'ringside-subject-static; true'"), "statically linked");
  expect_refusal(hunt("no-such-program"), "No such file");
  expect_refusal(hunt("ringside-subject flood", "--max-steps 100000"), "raise --max-steps");
  expect_refusal(hunt("true", "--shard 3/2"), "I from 1 to N");
}

TEST_F(Hunt, NoProcessIsLeftBehindHoweverTheHuntEnds) {
  const std::string none_alive =
      "; for id in $(cat daemons); do while test -e /proc/$id; do sleep 0.01; done; done; test -s daemons";
  EXPECT_EQ(run("ringside hunt --runs 3 -- ringside-hunted-plain daemon" + none_alive).status, 0);
  const std::string endless = "ringside hunt --max-steps 4000000000 -- ringside-hunted-plain daemon wrong";
  for (const char* const signal : {"TERM", "KILL"}) {
    const std::string script = fmt::format("rm daemons; {} & until test -s daemons; do sleep 0.01; done; kill -{} $!{}",
                                           endless, signal, none_alive);
    EXPECT_EQ(run(script).status, 0) << signal;
  }
}

TEST_F(Hunt, GdbStopsAtABreakpointAndThenAtTheFailure) {
  ASSERT_EQ(hunt("ringside-hunted-plain crash wrong").status, 1);
  const Outcome outcome =
      run("printf 'continue\\nbacktrace\\n' | ringside rerun --gdb --break run_scenario found -- ringside-hunted-plain "
          "crash wrong");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, ContainsRegex("Breakpoint 1, run_scenario.*#0 [^#]*thread_subjects.cpp"));
  EXPECT_THAT(outcome.err, HasSubstr("was killed by SIGSEGV"));
}

TEST_F(Hunt, AScheduleAsAnEditorSavesItRerunsAndABadOneIsRefusedWithItsLine) {
  ASSERT_EQ(hunt("ringside-hunted-plain mutex wrong").status, 1);
  const auto rerun_edited = [&](const std::string& edit) {
    return run(edit + " found >edited; ringside rerun edited -- ringside-hunted-plain mutex wrong");
  };
  const Outcome edited = rerun_edited(R"(sed 's/$/\r\n/; s/ /\t/g; s/^turn/TURN/; 1s/^/\xEF\xBB\xBF/')");
  EXPECT_EQ(std::tuple(edited.status, edited.err), std::tuple(1, rerun("ringside-hunted-plain mutex wrong").err));
  expect_refusal(rerun_edited("head -n -2"), "edited:[0-9]+: there is no `end` line");
  expect_refusal(rerun_edited("sed 's/^cpus.*/cpus 0/'"), "edited:[0-9]+: expected a whole number from 1");
  expect_refusal(rerun_edited("sed '1s/2/3/'"), "edited:1: the schedule is of version");
  expect_refusal(run("ringside replay found"), "ringside rerun");
}

TEST_F(Hunt, TheCalendarStartsJustAfterTheRealTimeAndARerunKeepsThat) {
  const std::time_t before = std::time(nullptr);
  ASSERT_EQ(hunt("sh -c 'date +%s; false'", "").status, 1);
  const std::string shown = rerun("sh -c 'date +%s; false'").out;
  EXPECT_GE(std::stol(shown), before);
  EXPECT_LE(std::stol(shown), std::time(nullptr) + 2);
  EXPECT_THAT(read("found"), HasSubstr("start-ns " + shown.substr(0, shown.size() - 1)));
}

TEST_F(Hunt, AFileThatAFailedRunLeavesUnderARandomNameDoesNotChangeTheRerun) {
  EXPECT_EQ(failure_of("ringside-hunted-plain leftover wrong")["flaky"], true);
  EXPECT_THAT(rerun("ringside-hunted-plain leftover wrong").err,
              AllOf(HasSubstr("SIGABRT"), Not(HasSubstr("no longer fits"))));
}

TEST_F(Hunt, TheSamplesOfEachFormatVersionStillRerun) {
  for (const auto& [sample, command] : std::vector<std::pair<const char*, const char*>>{
           {"1", "ringside-hunted-samples mutex wrong"},
           {"1-descriptors", "ringside-hunted-samples event-loop wrong"},
           {"1-signal", "ringside-hunted-samples signal wrong"},
           {"1-script", "sh -c 'sleep 100 | cat; ringside-hunted-samples processes wrong'"},
           {"2-story", "ringside-hunted-samples mutex wrong"},
           {"2", "ringside-hunted-samples guard-timer wrong"}}) {
    const Outcome outcome = run(fmt::format("ringside rerun {}/fixtures/schedules/hunt-{}.schedule -- {}",
                                            support::shell_word(RINGSIDE_SOURCE_DIR), sample, command));
    EXPECT_EQ(outcome.status, 1) << sample;
    EXPECT_THAT(outcome.err, Not(HasSubstr("no longer fits"))) << sample;
  }
}

}  // namespace
}  // namespace ringside
