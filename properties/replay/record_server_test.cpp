// What a server asks of the recorder: the line to change, runs of any length, and to be left alone.
#include "log/binary/binary_log.hpp"
#include "record/chunk_window.hpp"
#include "record/thread_lives.hpp"
#include "replay/record_workspace.hpp"

namespace ringside {
namespace {

TEST_F(Record, BlamesTheCallersOfAWrapperAndRanksItsLocksAsOneFamily) {
  ASSERT_EQ(record("ringside-blame-subject wrapped").status, 0);
  EXPECT_THAT(summary(),
              AllOf(ContainsRegex("compact@blame_subject.cpp:[0-9]+ +look_up@blame_subject.cpp:"),
                    ContainsRegex("\n  serve_connections@[^ ]* +20 "), Not(ContainsRegex("ms +[^ ]+ +go_(in|out)@"))));
  prepare("ringside convert run.ringside -o run.folded");
  EXPECT_THAT(read("run.folded"), ContainsRegex("answer_query@[^;]*;look_up@[^;]*;[^;]*go_in@.*compact@.* [0-9]+\n"));
}

TEST_F(Record, AWokenThreadThatCannotRetakeItsMutexIsContending) {
  record("ringside-blame-subject woken");
  const log::LogFile file = formats::load(path("run.ringside"));
  // The subject sleeps for this long under the lock, with the woken thread blocked on it. Half allows for calibration.
  constexpr Duration kHeld{30'000'000};
  EXPECT_GE(raw(check::replay(file).analysis.families.at(0).cost.waits.longest), raw(kHeld) / 2);
}

TEST_F(Record, SeesFutexesWithTheirWakersAndTheLocksOfC11) {
  record("ringside-blame-subject futex");
  EXPECT_THAT(summary(), ContainsRegex("gate .*await_the_gate@.*open_the_gate@"));
  record("ringside-blame-subject c11");
  EXPECT_EQ(obtains()["c11_mutex"], 2U);
}

TEST_F(Record, LeavesAFragileProgramAsItWasAndInventsNothing) {
  for (const std::string mode : {"mlockall", "seccomp", "fiber", "longjmp", "eperm", "exec"}) {
    const Outcome recorded = record("ringside-fragile-subject " + mode);
    EXPECT_EQ(std::tuple(recorded.status, recorded.out), std::tuple(0, run("ringside-fragile-subject " + mode).out))
        << mode;
    EXPECT_THAT(text(), HasSubstr("obtain last_mutex")) << mode;
    EXPECT_EQ(run("ringside replay --fail-on overlap,foreign_release,unmatched_release,lost_switch run.ringside").err,
              "")
        << mode;
  }
  record("ringside-fragile-subject file");
  record("ringside-fragile-subject file");
  EXPECT_EQ(obtains().size(), 2U);
}

TEST_F(Record, StartsLateStopsEarlyOrKeepsTheEnd) {
  prepare(
      "for part in from to last; do "
      "ringside record -o $part.ringside --$part 600ms -- ringside-blame-subject phases & done; wait");
  for (const auto& [part, has_start] : {std::pair{"from", false}, {"to", true}, {"last", false}}) {
    const Outcome replayed =
        run(fmt::format("ringside replay --fail-on any {0}.ringside && "
                        "ringside convert {0}.ringside -o {0}.replay",
                        part));
    EXPECT_EQ(replayed.status, 0) << part << replayed.err;
    const std::string log = read(part + std::string(".replay"));
    EXPECT_EQ(log.find("obtain queue_mutex") != std::string::npos, has_start) << part;
    EXPECT_EQ(log.find("obtain c11_mutex") != std::string::npos, !has_start) << part;
  }
}

TEST_F(Record, SaysThatItHeldThreadsUpOrDropsWhenAskedTo) {
  prepare(
      "ringside record -o run.ringside -- sh -c 'kill -STOP $PPID; (sleep 0.5; kill -CONT $PPID) & ringside-subject "
      "flood; wait'");
  EXPECT_THAT(summary(), HasSubstr("The recorder held threads up"));
  prepare(
      "ringside record --drop -o run.ringside -- sh -c 'kill -STOP $PPID; ringside-subject flood; kill -CONT $PPID'");
  EXPECT_THAT(summary(), AllOf(HasSubstr("Not everything was recorded"), Not(HasSubstr("overlap")),
                               Not(HasSubstr("held threads up"))));
}

TEST_F(Record, AFileThatIsReadInMidRunHasItsNames) {
  write("watch.sh",
        "ringside-subject; until ringside convert run.ringside -o now.replay && "
        "grep -q 'obtain counter_mutex at=count_once@' now.replay; do sleep 0.1; done");
  EXPECT_EQ(record("timeout 60 sh watch.sh").status, 0);
}

TEST_F(Record, SaysWhenADescendantWasNotRecorded) {
  const Outcome outcome = record("sh -c 'ringside-subject-static; true'");
  if (outcome.err.find("without context switches") != std::string::npos) GTEST_SKIP() << outcome.err;
  EXPECT_THAT(summary(), HasSubstr("a descendant was not recorded (ringside-subjec"));
}

TEST_F(Record, RefusesASecondRecorderOnOneFileAndKeepsItsPermissions) {
  prepare("touch run.ringside; chmod 600 run.ringside");
  const Outcome outcome = record("ringside record -o run.ringside -- echo ran");
  EXPECT_EQ(std::tuple(outcome.status, outcome.out), std::tuple(2, ""));
  EXPECT_THAT(outcome.err, HasSubstr("another recording is writing"));
  EXPECT_EQ(run("stat -c %a run.ringside").out, "600\n");
}

TEST(ChunkWindow, WhatIsOpenAtTheCutBeginsThere) {
  using enum detail::EventKind;
  std::ostringstream file;
  record::ChunkWindow window(file);
  std::ostream through_window(&window);
  detail::BinaryWriter writer(through_window, detail::BinaryWriter::Order::stamped);
  const auto add = [&](std::int64_t time, std::uint32_t thread, detail::EventKind kind) {
    writer.add(thread, {Ticks{time}, kind, thread, kind == start ? 0U : 7U});
  };
  add(1, 2, start), add(2, 2, take), add(4, 2, release);
  add(1, 1, start), add(3, 1, wait), add(5, 1, obtain);
  writer.flush();
  window.end_round(Ticks{1000});
  window.drop_all();
  window.open();
  add(1100, 1, release);
  writer.finish();
  const log::LogFile read = log::read_binary_log(file.str());
  const analysis::Analysis analysis = analysis::analyse(read.trace);
  EXPECT_THAT(analysis.findings, testing::IsEmpty());
  EXPECT_EQ(analysis.gaps, 0U);
  EXPECT_NEAR(static_cast<double>(analysis.families.at(0).cost.holds.longest), 100, 5);
}

TEST(ThreadLives, AnIdThatIsUsedAgainIsAnotherThread) {
  using Reporter = record::ThreadLives::Reporter;
  std::ostringstream output;
  detail::BinaryWriter writer(output, detail::BinaryWriter::Order::stamped);
  record::ThreadLives lives(writer);
  lives.add_birth(7, Ticks{10}, Reporter::itself);
  lives.add_birth(7, Ticks{9}, Reporter::creator);
  lives.add_birth(7, Ticks{20}, Reporter::itself, true);
  EXPECT_EQ(lives.number_of(7, Ticks{25}), 7U);
  lives.add_birth(7, Ticks{30}, Reporter::itself);
  EXPECT_EQ(lives.number_of(7, Ticks{25}), 7U);
  EXPECT_NE(lives.number_of(7, Ticks{30}), 7U);
}

TEST_F(Record, AProfiledProgramsScopesAreInTheSameFileAsItsLocks) {
  for (const std::string mode : {"frames", "captured"}) {
    ASSERT_EQ(record("ringside-profiled-subject " + mode).status, 0);
    EXPECT_EQ(std::pair(obtains()["assets"], obtains()["the meshes"]), std::pair(3U, 3U));
    EXPECT_THAT(
        text(),
        AllOf(HasSubstr("scope frame at=profiled_subject.cpp:"), HasSubstr("the thread that renders"),
              ContainsRegex("begin frame\n(.*\n)*.*obtain assets(.*\n)*.*notify vsync\n(.*\n)*.*attach job\n")));
  }
  EXPECT_THAT(run("ringside replay own.ringside").out, ContainsRegex("frame +3 .*profiled_subject.cpp:"));
}

TEST_F(Record, KeepsTheNamesThatWereGivenBeforeItStarted) {
  prepare("ringside record -o run.ringside --from 600ms -- ringside-profiled-subject early");
  EXPECT_THAT(text(), AllOf(HasSubstr("named early"), HasSubstr("obtain \"made early\"")));
}

TEST_F(Record, AForkedChildLeavesItsParentsScopesWithNoFinding) {
  record("ringside-profiled-subject forked");
  EXPECT_THAT(summary(),
              AllOf(ContainsRegex("\n  outer +1 "), ContainsRegex("\n  inner +2 "), Not(HasSubstr("unmatched_"))));
}

TEST_F(Record, AScopeListsEachPlaceThatUsesItsName) {
  record("ringside-profiled-subject twice");
  EXPECT_THAT(summary(), ContainsRegex("update +2 .*profiled_subject.cpp:[0-9]+, profiled_subject.cpp:"));
}

}  // namespace
}  // namespace ringside
