// The command on a bad day: input past the limits, outputs that cannot be written, terminals, and old files.
#include <unistd.h>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "log/name_table.hpp"
#include "replay/workspace.hpp"

namespace ringside {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Robustness = Workspace;

#ifdef __SANITIZE_ADDRESS__
const std::string memory_cap = "export ASAN_OPTIONS=hard_rss_limit_mb=400; ";
#else
const std::string memory_cap = "ulimit -v 200000; ";
#endif

std::string fixture(const std::string& name) { return support::shell_word(RINGSIDE_SOURCE_DIR "/fixtures/" + name); }

TEST_F(Robustness, AnEndlessLineIsRefusedUnderAMemoryCap) {
  for (const std::string opening : {"ringside 1", "# tracer: nop", "hello"}) {
    const Outcome outcome =
        run(fmt::format("(echo '{}'; tr '\\0' x </dev/zero) | ({}ringside replay -)", opening, memory_cap));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("<stdin>:2: the line is longer than the limit of 16 MiB"));
  }
}

TEST_F(Robustness, AnEndlessCompressedRunIsRefusedUnderAMemoryCap) {
  const Outcome outcome =
      run("printf '#%999999s\\n' | gzip >run.gz; (echo ringside 1 | gzip; while cat run.gz; do :; done) | (" +
          memory_cap + "ringside replay -)");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("limit of 200 times its size"));
}

TEST(NameTable, RefusesANamePastItsLimit) {
  log::NameTable<LockId> locks("locks", 2);
  EXPECT_EQ(locks.intern("a"), LockId{0});
  EXPECT_EQ(locks.intern("b"), LockId{1});
  EXPECT_EQ(locks.intern("a"), LockId{0});
  EXPECT_THAT([&] { locks.intern("c"); },
              testing::ThrowsMessage<log::InputError>(StartsWith("more than the limit of 2 locks")));
}

TEST_F(Robustness, AFullDiskLeavesEveryKindOfOutputAsItWas) {
  write("in.replay", "0 A obtain " + std::string(2000, 'm') + "\n1 B obtain " + std::string(2000, 'm') + '\n');
  for (const std::string command :
       {"convert -o out.replay", "convert -o out.ringside", "convert -o out.json", "convert -o out.pftrace",
        "report -o out.html", "shrink --fail-on overlap -o out.replay"}) {
    const std::string name = command.substr(command.rfind(' ') + 1);
    write(name, "old");
    const Outcome outcome = run(fmt::format("{}ringside {} in.replay", disk_of(1), command));
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("cannot write " + name));
    EXPECT_EQ(run("cat out.*; rm out.*").out, "old") << command;
  }
}

TEST_F(Robustness, AReadOnlyFolderIsAnErrorAndKeepsItsFiles) {
  write("kept/a.replay", kOverlap);
  write("kept/out", "old");
  // Root may write anywhere, unless it gives that up.
  const std::string user = geteuid() == 0 ? "setpriv --bounding-set=-dac_override " : "";
  ASSERT_EQ(run("chmod a-w kept").status, 0);
  for (const char* const command :
       {"report kept/a.replay -o kept/out", "replay --update kept/a.replay", "record -o kept/out -- true"}) {
    const Outcome outcome = run(user + "ringside " + command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("cannot write "), HasSubstr("Permission denied")));
  }
  EXPECT_EQ(run("chmod u+w kept; cat kept/*").out, kOverlap + std::string("old"));
}

TEST_F(Robustness, AnInterruptedCommandLeavesTheOldOutputAndNoOther) {
  write("out.json", "old");
  const Outcome outcome =
      run("seq 1 400000 | sed 's/.*/& A obtain m\\n& A release m/' >in.replay; "
          "env --default-signal=INT ringside convert in.replay -o out.json & "
          "until [ -e out.json.$!.tmp ] || ! kill -0 $!; do :; done; kill -INT $!; wait $!; echo $?; cat out.*");
  EXPECT_EQ(outcome.out, "130\nold");
}

TEST_F(Robustness, NoCommandReplacesItsInputWithLess) {
  write("a.replay", kOverlap);
  EXPECT_THAT(run("ringside shrink a.replay --fail-on overlap -o ./a.replay").err, HasSubstr("would replace"));
  EXPECT_EQ(read("a.replay"), kOverlap);
}

TEST_F(Robustness, ColourIsOnlyForATerminalThatWantsIt) {
  write("a.replay", kOverlap);
  const auto on_terminal = [&](const std::string& settings) {
    return run("env -u NO_COLOR TERM=xterm " + settings + " script -qc 'ringside replay a.replay' /dev/null").out;
  };
  EXPECT_THAT(on_terminal(""), HasSubstr("\x1B[1;31moverlap\x1B[0m"));
  for (const std::string& text :
       {on_terminal("NO_COLOR=1"), on_terminal("TERM=dumb"), run("ringside replay a.replay").out}) {
    EXPECT_THAT(text, testing::AllOf(HasSubstr("overlap"), Not(HasSubstr("\x1B"))));
  }
}

TEST_F(Robustness, EveryCommandHasAnExample) {
  EXPECT_THAT(run("ringside --version").out, testing::MatchesRegex("ringside [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  for (const std::string command : {"record", "replay", "report", "compare", "shrink", "convert"}) {
    EXPECT_THAT(run("ringside " + command + " --help").out, HasSubstr("Example: ringside " + command));
  }
}

TEST_F(Robustness, APastedSwitchIsNotSkippedInSilence) {
  for (const char* const edit :
       {"5s/ 100/\\xC2\\xA0100/", "5s/sched_switch/\\x1B[31m&\\x1B[0m/", "5s/ prev_comm/\\xC2\\xA0prev_comm/"}) {
    EXPECT_THAT(run(fmt::format("sed '{}' {} | ringside replay -", edit, fixture("foreign/ftrace.txt"))).err,
                StartsWith("<stdin>:5: the line has "))
        << edit;
  }
}

// These files are never rewritten: they stand for what users have stored.
TEST_F(Robustness, TheSamplesOfVersionOneOpenWhole) {
  const auto expect_text = [&](const std::string& sample, const std::string& text) {
    const Outcome outcome = run(fmt::format("ringside convert {} -o now.replay && grep -v '^#' {} | diff - now.replay",
                                            fixture("formats/" + sample), fixture("formats/" + text)));
    EXPECT_EQ(std::tuple(outcome.status, outcome.out, outcome.err), std::tuple(0, "", "")) << sample;
  };
  expect_text("every-statement.v1.replay", "every-statement.v1.replay");
  expect_text("every-statement.v1.ringside", "every-statement.v1.replay");
  expect_text("stacks-and-threads.v1.ringside", "stacks-and-threads.v1.replay");
  expect_text("recorded.v1.ringside", "recorded.v1.replay");
  expect_text("captured.v1.ringside", "captured.v1.replay");
  EXPECT_EQ(run("ringside report -o page.html " + fixture("schedules/torn-read.schedule")).status, 0);
}

}  // namespace
}  // namespace ringside
