// Preemptions between calls, at atomics and racing accesses, and injected faults that a correct system may produce.
#include "hunt/hunt_fixture.hpp"

namespace ringside {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct DeepTwin {
  std::string scenario;
  std::string finding;  ///< The options that find it.
  std::string missing;  ///< Options under which the wrong one passes. Empty if there are none.
  std::string story;
};

std::ostream& operator<<(std::ostream& stream, const DeepTwin& twin) { return stream << twin.scenario; }

class DeepTwins : public Hunt, public testing::WithParamInterface<DeepTwin> {};

TEST_P(DeepTwins, TheWrongOneAloneFailsIsToldAndRerunsAlike) {
  const DeepTwin& twin = GetParam();
  const std::string right = "ringside-hunted-deeper " + twin.scenario;
  expect_pass(right, "--runs 60 " + twin.finding);
  if (!twin.missing.empty()) expect_pass(right + " wrong", "--runs 60 " + twin.missing);
  const Outcome outcome = hunt(right + " wrong", "--runs 400 " + twin.finding);
  ASSERT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("It is flaky"), ContainsRegex(twin.story)));
  const Outcome first = rerun(right + " wrong");
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.err, Not(HasSubstr("no longer fits")));
  EXPECT_EQ(rerun(right + " wrong").err, first.err);
}

INSTANTIATE_TEST_SUITE_P(
    Hunt, DeepTwins,
    testing::ValuesIn(std::vector<DeepTwin>{
        {"reads_twice", "", "--no-breakpoints",
         "before it can read `current` at subject.cpp.*gets SIGSEGV at subject.cpp"},
        {"increments", "", "--no-breakpoints", "before it can write `counter`"},
        {"own_lock", "", "--no-breakpoints", "is stopped before[^\n]*\n[^\n]*hold.lock\\(\\)"},
        {"spins", "", "", "expected the last round's value"},
        {"works_until_stopped", "", "", "expected a result"},
        {"freed", "", "--no-breakpoints",
         "frees some memory at subject.cpp.*writes it at subject.cpp:[0-9]+, after the free"},
        {"plugin", "", "--no-breakpoints", "at plugin.cpp:"},
        {"handler", "", "--no-breakpoints", "is interrupted by SIGALRM"},
        {"gmtime", "", "", "expected its own year"},
        {"strtok", "", "", "expected its own words"},
        {"lock_after_fork", "", "--no-breakpoints", "of process 1 waits on a futex"},
        {"lock_in_handler", "", "--no-breakpoints", "is interrupted by SIGALRM.*waits on a futex"},
        {"waits_once", "", "--no-spurious", "has a spurious wake-up from its wait at subject.cpp"},
        {"thread", "--faults threads", "--faults memory,io,clock", "injected EAGAIN from pthread_create"},
        {"allocates", "--faults memory", "--faults threads,io,clock", "injected failure of an allocation"},
        {"stream", "--faults io", "--faults clock", "injected short read"},
        {"sleeps", "--faults io", "--faults clock", "injected EINTR from clock_nanosleep"},
        {"calendar", "--faults clock", "--faults io", "injected step of [0-9]+ s back"}}),
    [](const testing::TestParamInfo<DeepTwin>& twin) { return twin.param.scenario; });

using Deeper = Hunt;

TEST_F(Deeper, NoFaultIsInjectedThatLinuxCouldNotHave) {
  expect_pass("ringside-hunted-deeper whole_messages", "--runs 100 --faults threads,io,clock");
  expect_refusal(hunt("true", "--faults disk"), "threads, memory, io, clock or all");
}

TEST_F(Deeper, AFunctionThatRereadsTheSameValuesIsNoSpin) {
  expect_pass("ringside-hunted-deeper repeats", "--runs 30");
}

TEST_F(Deeper, ALoopThatYieldsUnderALockStarvesNoWaiter) {
  expect_pass("ringside-hunted-deeper polls_under_a_lock", "--runs 5 --max-steps 30000000");
}

TEST_F(Deeper, AFutexInAMappedFileNeverWakesSpuriously) {
  expect_pass("ringside-hunted-deeper mapped_futex", "--runs 60");
}

TEST_F(Deeper, ASanitizerThatIsLinkedInDoesNotBlameTheProgramForTheDecoder) {
  // With clang the hunt detects the statically linked sanitizer and refuses the program, so either message will do.
  const Outcome outcome = hunt("ringside-hunted-tsan-linked", "--runs 5");
  EXPECT_NE(outcome.status, 1) << outcome.out;
  EXPECT_THAT(outcome.out + outcome.err, ContainsRegex("could not be given breakpoints|-shared-libsan"));
}

TEST_F(Deeper, RealProgramsComputeTheSameUnderProbesAndBreakpoints) {
  prepare("seq 30000 >input; pigz -p 3 -b 32 -n <input >input.gz; xz -0 -T 3 --block-size=40000 <input >input.xz");
  for (const char* const script :
       {"pigz -p 3 -b 32 -n <input | cmp - input.gz", "xz -0 -T 3 --block-size=40000 <input | cmp - input.xz"})
    expect_pass("sh -c " + support::shell_word(script), "--runs 8");
}

TEST_F(Deeper, ADebuggersBreakpointOnTheRacingLineLeavesTheRunAsItWas) {
  const std::string command = "ringside-hunted-deeper reads_twice wrong";
  ASSERT_EQ(hunt(command).status, 1);
  const Outcome outcome =
      run(fmt::format("echo continue | ringside rerun --gdb --break subject.cpp:$(grep -n 'The second read' "
                      "{}/properties/hunt/deeper/subject.cpp "
                      "| cut -d: -f1) found -- {}",
                      support::shell_word(RINGSIDE_SOURCE_DIR), command));
  EXPECT_THAT(outcome.out, HasSubstr("Breakpoint 1"));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("was killed by SIGSEGV"), Not(HasSubstr("no longer fits"))));
}

TEST_F(Deeper, TheScheduleKeepsOnlyTheBreakpointsThatItStopsAtAndNoneIsSetInAnotherBuild) {
  const std::string command = "ringside-hunted-deeper reads_twice wrong";
  ASSERT_EQ(hunt(command).status, 1);
  EXPECT_LE(std::stoi(run("grep -c '^breakpoint ' found").out), 2);
  prepare("sed -i 's/^breakpoint [0-9]*/breakpoint 1/' found");
  const Outcome outcome = rerun(command);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("instructions of another build"));
  EXPECT_EQ(run("ringside hunt --from found --runs 100 -o again -- " + command).status, 1);
}

TEST_F(Deeper, FromKnowsThatItCameToAFunctionThatHasNoStepLeft) {
  ASSERT_EQ(hunt("ringside-hunted-deeper plugin wrong").status, 1);
  prepare("sed -i 's/^function .*/function add_one/' found");
  EXPECT_EQ(run("ringside hunt --from found --runs 1 -- ringside-hunted-deeper plugin").status, 0);
  EXPECT_EQ(run("ringside hunt --from found --runs 20 -- ringside-hunted-deeper increments").status, 2);
}

TEST_F(Deeper, BreakpointsChangeNoResultWithMoreJobsOrInDocker) {
  const std::string command = "ringside-hunted-deeper own_lock wrong";
  const std::string printed = hunt(command, "--start 1900000000").out;
  EXPECT_EQ(hunt(command, "--start 1900000000 -j 3").out, printed);
  EXPECT_THAT(run("ringside-as-in-docker ringside rerun found -- " + command).err,
              AllOf(HasSubstr("SIGABRT"), Not(HasSubstr("no longer fits"))));
}

}  // namespace
}  // namespace ringside
