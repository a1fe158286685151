#include "replay/record_workspace.hpp"

namespace ringside {
namespace {

TEST_F(Record, CountsAreExactHoweverTheProgramEnds) {
  for (const auto& [way, status] : {std::pair{"exit", 0}, {"_exit", 3}, {"crash", 139}, {"kill", 137}, {"close", 0}}) {
    EXPECT_EQ(record(std::string("ringside-subject ") + way).status, status) << way;
    EXPECT_EQ(obtains()["counter_mutex"], 4000U) << way;
  }
}

TEST_F(Record, ThreadsThatOnlyLockLoseNothingAndTakeUnderEightBytesAnEvent) {
  EXPECT_EQ(record("ringside-subject flood").out, "finished\n");
  EXPECT_EQ(obtains()["counter_mutex"], 2'000'000U);
  EXPECT_LT(std::filesystem::file_size(path("run.ringside")), 8 * 6'000'000U);
  record("ringside-subject crowd");
  EXPECT_EQ(obtains()["counter_mutex"], 400'000U);
}

TEST_F(Record, SeesEveryFormOfWait) {
  ASSERT_EQ(record("ringside-subject forms").status, 0);
  std::map<std::string, std::uint32_t> counts = obtains();
  EXPECT_THAT((std::array{counts["table"], counts["nested"], counts["spin"], counts["counter_mutex"]}),
              testing::ElementsAre(1, 2, 1, 3));
  EXPECT_THAT(text(), AllOf(HasSubstr(" boss\n"), HasSubstr(" helper\n"), HasSubstr("lock nested mutex at="),
                            HasSubstr("lock table shared non-recursive at="), HasSubstr("wait_shared table"),
                            HasSubstr("cancel nested"), HasSubstr("resume tickets"),
                            HasSubstr("await changed at=use_every_form@record_subject.cpp:"), HasSubstr(" exit\n")));
  ASSERT_EQ(record("ringside-subject cancel").status, 0);
  EXPECT_EQ(obtains()["counter_mutex"], 3U);
}

TEST_F(Record, NamesTheUsersLineOptimisedOrNotAndTheModuleWhenStripped) {
  for (const char* const subject : {"ringside-subject", "ringside-subject-unoptimised"}) {
    record(subject);
    EXPECT_THAT(text(), AllOf(ContainsRegex("obtain counter_mutex at=\"?count_once@record_subject.cpp:"),
                              Not(ContainsRegex("at=[^ \n]*gthr"))))
        << subject;
  }
  record("$(strip -g -o lean $(which ringside-subject) && echo ./lean)");
  EXPECT_THAT(text(), ContainsRegex("obtain counter_mutex at=\"?count_once\\+0x"));
  record("$(strip -o bare $(which ringside-subject) && echo ./bare)");
  EXPECT_THAT(text(), ContainsRegex("obtain bare\\+0x[0-9a-f]+ at=\"?bare\\+0x"));
}

TEST_F(Record, FindsOppositeOrdersUnlessTheLocksAreNewOnes) {
  record("ringside-subject reuse");
  EXPECT_EQ(obtains().size(), 4U);
  record("ringside-subject order");
  EXPECT_THAT(run("ringside replay --fail-on lock_order run.ringside").err,
              ContainsRegex("could deadlock.*lock_both@record_subject.cpp"));
  const Outcome shrunk = run("ringside shrink run.ringside --fail-on lock_order -o small.replay");
  EXPECT_THAT(shrunk.out, HasSubstr("needs 4 of"));
  EXPECT_EQ(run(printed_command(shrunk.out)).status, 1);
}

TEST_F(Record, AHungProgramThatIsInterruptedShowsItsDeadlock) {
  const Outcome outcome =
      run("mkfifo said; ringside record -o run.ringside -- ringside-subject deadlock >said & "
          "read line <said; kill -TERM $!; wait $!");
  EXPECT_EQ(outcome.status, 143);
  EXPECT_THAT(run("ringside replay --fail-on deadlock run.ringside").err,
              ContainsRegex("holds first .* waits for second"));
}

TEST_F(Record, TheWaitsOfAKilledChildStopCountingAndItsDeadlockStays) {
  record(
      "sh -c 'mkfifo said; ringside-subject deadlock >said & read line <said; kill -KILL $!; wait; sleep 0.3; sleep "
      "0'");
  const log::LogFile file = formats::load(path("run.ringside"));
  const check::Replay replay = check::replay(file);
  ASSERT_FALSE(replay.analysis.findings.empty());
  EXPECT_EQ(replay.analysis.findings.front().kind, log::FindingKind::deadlock);
  EXPECT_LT(replay.analysis.locks[raw(*file.trace.locks.find("first"))].end, replay.analysis.last_time);
}

TEST_F(Record, CallsThatFailDoSoStillAndAreNotTakenForSuccesses) {
  EXPECT_EQ(record("timeout 20 ringside-subject misuse").out, run("ringside-subject misuse").out);
  EXPECT_EQ(run("ringside replay --fail-on overlap,foreign_release,unmatched_release run.ringside").status, 0);
}

TEST_F(Record, LeavesTheLoadersPendingErrorEvenInALibrarysConstructor) {
  EXPECT_EQ(record(with_library("plugin_probe") + "ringside-subject").out, "the error is kept\n");
}

TEST_F(Record, UsesTodaysConditionVariablesWhereDlsymGivesTheOldOnes) {
  EXPECT_EQ(record(with_library("old_dlsym") + "ringside-subject clock").out, "timed out\n");
}

TEST_F(Record, ASignalArrivesOnceWhetherSentToTheRecorderOrToItsGroup) {
  for (const std::string target : {"$pid", "-$pid"}) {
    write("send.sh", "read pid; kill -RTMIN -- " + target + "; kill -RTMIN+1 $pid; cat");
    EXPECT_EQ(run("setsid ringside record -o run.ringside -- ringside-subject signals | bash send.sh").out, "1\n")
        << target;
  }
}

TEST_F(Record, ChildrenAreProcessesOfTheirOwn) {
  record("$(which ringside-subject) children");
  std::map<std::string, std::uint32_t> counts = obtains();
  EXPECT_THAT((std::array{counts["counter_mutex"], counts["counter_mutex#2"], counts["counter_mutex#3"]}),
              testing::ElementsAre(1, 7, 4000));
}

TEST_F(Record, PassesInputOutputAndStatusThrough) {
  const Outcome outcome =
      run("echo in | ringside record --no-switches -o run.ringside -- sh -c 'cat; echo err >&2; exit 7'");
  EXPECT_EQ(std::tuple(outcome.status, outcome.out, outcome.err), std::tuple(7, "in\n", "err\n"));
  EXPECT_EQ(record("ls /proc/self/fd").out, run("ls /proc/self/fd").out);
}

TEST_F(Record, SaysWhyItCannotAndKeepsTheOldFile) {
  EXPECT_THAT(record("ringside-subject-static").err, HasSubstr("statically linked"));
  write("run.ringside", "the last run");
  EXPECT_EQ(record("no-such-program").status, 127);
  const Outcome full = run(disk_of(64) + "ringside record -o run.ringside -- ringside-subject flood");
  EXPECT_EQ(std::tuple(full.status, full.out), std::tuple(2, "finished\n"));
  EXPECT_THAT(full.err, HasSubstr("File too large"));
  EXPECT_EQ(read("run.ringside"), "the last run");
  const Outcome unwritable = run("ringside record -o no/folder -- echo ran");
  EXPECT_EQ(std::tuple(unwritable.status, unwritable.out), std::tuple(2, ""));
}

TEST_F(Record, TheProgramOutlivesAKilledRecorder) {
  EXPECT_EQ(run("ringside record -o run.ringside -- sh -c 'kill -KILL $PPID; ringside-subject flood' | cat").out,
            "finished\n");
}

TEST_F(Record, RealProgramsGiveTheSameOutputAndNoOverlap) {
  ASSERT_EQ(run("seq 1 400000 | rev >input").status, 0);
  for (const std::string command :
       {"pigz -n -p 4 -c input", "sort --parallel=4 -S 64M input", "xz -0 -T4 --block-size=200000 -c input"}) {
    const Outcome recorded = record(command);
    EXPECT_EQ(recorded.status, 0) << recorded.err;
    EXPECT_TRUE(recorded.out == run(command).out) << command;
    EXPECT_FALSE(obtains().empty()) << command;
  }
}

TEST_F(Record, MemcachedAnswersTheSameAndHasNoOverlap) {
  const std::string server =
      "memcached -u $(id -un) -t 4 -s $PWD/socket & ringside-memcached-load socket 2000; kill $!; wait $!";
  const std::string plain = run(server).out;
  EXPECT_THAT(plain, HasSubstr("requests"));
  EXPECT_EQ(run("rm -f socket; ringside record -o run.ringside -- " + server).out, plain);
  EXPECT_EQ(run("ringside replay --fail-on overlap,unmatched_release,foreign_release,deadlock run.ringside").status, 0);
  EXPECT_GT(formats::load(path("run.ringside")).trace.events.size(), 50'000U);
}

TEST_F(Record, TheManualsFixRemovesTheContention) {
  const Outcome outcome =
      run("ringside record -o before.ringside -- ringside-word-count && "
          "ringside record -o after.ringside -- ringside-word-count fixed && "
          "ringside compare before.ringside after.ringside");
  EXPECT_THAT(outcome.out, ContainsRegex("totals_mutex .* 400,000 -> 4 "));
}

}  // namespace
}  // namespace ringside
