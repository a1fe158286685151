// The answers that the commands give about families, scopes, wake-ups and accepted findings.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "replay/workspace.hpp"

namespace ringside {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Answers : public Workspace {
 protected:
  [[nodiscard]] nlohmann::json json_of(const std::string& file) const {
    return nlohmann::json::parse(run("ringside replay --json " + file).out);
  }
};

TEST_F(Answers, ManyCheapLocksOfOneFamilyOutrankOneDearerLock) {
  std::string text = "0 A obtain global\n0 B wait global\n20 A release global\n20 B cancel global\n";
  for (int lock = 1; lock <= 200; ++lock) {
    text += fmt::format(
        "{0} A obtain client#{2}\n{0} B wait client#{2}\n{1} A release client#{2}\n{1} B cancel client#{2}\n",
        lock * 100, lock * 100 + 3, lock);
  }
  write("run.replay", text);
  EXPECT_THAT(run("ringside replay run.replay").out, ContainsRegex("\n  client +200 +600 ns[^\n]*\n  global +20 ns"));
  EXPECT_THAT(run("ringside replay --lock 'client#*' run.replay").out, ContainsRegex("\n  client#1 +3 ns"));
}

TEST_F(Answers, TheWorstScopeIsExplainedAndTheTreeKeepsCallersApart) {
  write("run.replay",
        "scope frame at=game.cpp:12\n0 main begin frame\n1 main begin physics\n2 main begin raycast\n5 main end\n6 "
        "main end\n10 main end\n"
        "10 main begin frame\n20 main end\n90 loader obtain assets at=load\n100 main begin frame\n101 main begin "
        "ai\n102 main begin raycast\n"
        "109 main end\n110 main wait assets at=draw\n800 loader release assets\n800 main obtain assets\n801 main "
        "release assets\n"
        "850 main end\n900 main end\n");
  EXPECT_THAT(run("ringside replay run.replay").out,
              AllOf(ContainsRegex("frame .*game.cpp:12"), ContainsRegex("    ai [^\n]*\n      raycast +1 +7 ns"),
                    ContainsRegex("    physics [^\n]*\n      raycast +1 +3 ns"),
                    HasSubstr("on thread main at 0.10 µs: 749 ns in ai; of the whole, 690 ns waiting for assets, held "
                              "by loader at load.")));
}

TEST_F(Answers, AScopesWaitsNameTheHolderWithItsShareAndItsLongestHold) {
  write("run.replay",
        "0 main begin frame\n0 A obtain m at=brief\n0 main wait m\n10 A release m\n10 main cancel m\n"
        "10 A obtain m at=long\n10 main wait m\n310 A release m\n310 B obtain m at=other\n510 B release m\n"
        "910 main obtain m\n911 main release m\n920 main end\n");
  EXPECT_THAT(run("ringside replay run.replay").out,
              HasSubstr("910 ns waiting for m, held by A at long for 310 ns of that."));
}

TEST_F(Answers, OfManyChildrenTheGreatestAreKept) {
  std::string text = "0 A begin frame\n";
  for (int child = 0; child < 100; ++child) text += fmt::format("{0} A begin job{0}\n{1} A end\n", child, child + 1);
  write("run.replay", text + "100 A begin job99\n100 A begin inner\n101 A end\n900 A end\n900 A end\n");
  EXPECT_THAT(run("ringside replay run.replay").out, HasSubstr(" 801 ns in job99 (2x), 1 ns in job0\n"));
  EXPECT_EQ(json_of("run.replay")["scopes"][0]["longest"][0]["children"].size(), 64U);
}

TEST_F(Answers, ALongNameKeepsItsMemberAndItsCharactersWhole) {
  std::string umlauts;
  for (int letter = 0; letter < 100; ++letter) umlauts += "ä";
  write(
      "run.replay",
      fmt::format("0 A begin \"void World<T>::update(const {0}&) [with T = {0}]\"\n1 A end\n1 A begin x{0}\n2 A end\n",
                  umlauts));
  EXPECT_THAT(run("ringside replay run.replay").out,
              AllOf(HasSubstr("void World<T>::update(…) […]"), HasSubstr("ää…ää")));
}

TEST_F(Answers, ARangeThatStartsInAWaitForIoCountsTheRestOfIt) {
  const std::string before = "0 0 switch 7 cpu=0\n0 7 begin load\n10 7 switch 0 cpu=0 reason=io\n";
  const std::string after = "900 0 switch 7 cpu=0\n950 7 end\n";
  write("run.replay", before + "200 0 wake 7\n" + after);
  const nlohmann::json range = json_of("--from 400ns run.replay");
  EXPECT_EQ(range["scopes"][0]["off_cpu"]["io"]["ns"], 500);
  EXPECT_EQ(range["sched"]["threads"][0]["runnable_ns"], 500);
  EXPECT_EQ(range["failures"].size(), 0U);
  for (const std::string loss : {"300 0 lost cpu=1\n", "500 0 lost cpu=1\n"}) {
    write("lossy.replay", fmt::format("{}{}{}", before, loss, after));
    EXPECT_EQ(json_of("--from 400ns lossy.replay")["scopes"][0]["off_cpu"].size(), 0U) << loss;
  }
}

TEST_F(Answers, AWakeUpTellsWaitingForACpuFromSleep) {
  const auto switch_at = [](int micros, int old_thread, const char* state, int new_thread) {
    return fmt::format(
        "a-{1} [000] .... 1.{0:06}: sched_switch: prev_comm=a prev_pid={1} prev_prio=120 prev_state={2} ==> "
        "next_comm=a next_pid={3} next_prio=120\n",
        micros, old_thread, state, new_thread);
  };
  write("trace.txt", switch_at(0, 0, "R", 7) + switch_at(10, 7, "S", 8) +
                         "a-8 [000] .... 1.000030: sched_waking: comm=a pid=7 prio=120 target_cpu=000\n"
                         "a-8 [000] .... 1.000035: sched_wakeup: comm=a pid=7 prio=120 target_cpu=000\n" +
                         switch_at(100, 8, "S", 7) + switch_at(110, 7, "S", 0));
  prepare("ringside convert trace.txt -o trace.pftrace");
  for (const char* const file : {"trace.txt", "trace.pftrace"})
    EXPECT_EQ(json_of(file)["sched"]["threads"][0]["runnable_ns"], 70'000) << file;
}

TEST_F(Answers, AFindingIsSuppressedByItsLockOrSiteAndNoOther) {
  write("run.replay",
        "0 A obtain x\n1 A wait y at=flush@db.cpp:7\n2 A obtain y\n3 A release y\n4 A release x\n"
        "5 B obtain y\n6 B wait x\n7 B obtain x\n8 B release x\n9 B release y\n");
  for (const auto& [rules, status] : {std::pair{"lock_order x", 0},
                                      {"\xEF\xBB\xBF# Known\r\n\r\nLOCK_ORDER\tflu*\r\n", 0},
                                      {"lock_order db.cpp", 0},
                                      {"lock_order z", 1},
                                      {"overlap x", 1},
                                      {"\nx", 2}}) {
    write("accepted.txt", rules);
    const Outcome outcome = run("ringside replay --fail-on lock_order --suppress accepted.txt run.replay");
    EXPECT_EQ(outcome.status, status) << rules;
    EXPECT_THAT(outcome.out + outcome.err,
                HasSubstr(std::array{"suppressed", "lock_order", "accepted.txt:2: "}.at(status)))
        << rules;
  }
}

TEST_F(Answers, TheGateForLockOrdersFailsWhereTheSearchCouldNotLook) {
  write("run.replay",
        "0 A gap\n1 A obtain x\n2 A wait y\n3 A obtain y\n4 A release y\n5 A release x\n"
        "6 B obtain y\n7 B wait x\n8 B obtain x\n9 B release x\n10 B release y\n");
  const Outcome outcome = run("ringside replay --fail-on lock_order run.replay");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("lock_order_incomplete"));
}

TEST_F(Answers, ReplayForgetsTheLocksThatAreDoneWith) {
  write("long.awk", R"(BEGIN { for (n = 1; n <= turns; ++n) { m = n == 1 ? "m" : stem n
    print n, "A obtain", m; print n, "B wait", m; print n + 1, "A release", m; print n + 1, "B cancel", m } })");
  // A finished lock may cost a few bytes in a family, or else its name too. Keeping its figures would cost over 1,000.
  for (const auto& [stem, most_bytes] : {std::pair{"m#", 100}, {"lock", 300}}) {
    const auto peak_bytes = [&](int turns) {
      prepare(fmt::format("awk -v turns={} -v 'stem={}' -f long.awk >long.replay", turns, stem));
      // AddressSanitizer would keep what is freed.
      return 1024 *
             std::stol(run("env ASAN_OPTIONS=quarantine_size_mb=0 time -f %M ringside replay -j 1 long.replay").err);
    };
    EXPECT_LT(peak_bytes(250'000) - peak_bytes(50'000), 200'000 * most_bytes) << stem;
  }
}

}  // namespace
}  // namespace ringside
