// The answers that the commands give about families, scopes, wake-ups, accepted findings and regressions.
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

  /// 100 frames of `usual` microseconds, of which two take `slow`.
  void write_frames(const std::string& file, int usual, int slow) const {
    std::string text;
    for (int frame = 0; frame < 100; ++frame)
      text += fmt::format("{} A begin frame\n{} A end\n", frame * 10'000'000,
                          frame * 10'000'000 + 1000 * (frame < 2 ? slow : usual));
    write(file, text);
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
  EXPECT_THAT(
      run("ringside replay run.replay").out,
      AllOf(ContainsRegex("frame .*game.cpp:12"), ContainsRegex("    ai [^\n]*\n      raycast +1 +7 ns"),
            ContainsRegex("    physics [^\n]*\n      raycast +1 +3 ns"),
            HasSubstr("on thread main at 0.10 µs: 749 ns in ai; 690 ns waiting for assets, held by loader at load.")));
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

TEST_F(Answers, CompareFailsOnAP99ThatGrewButNotOnNoise) {
  write_frames("before.replay", 2, 262);
  write_frames("noisy.replay", 4, 270);
  write_frames("slow.replay", 2, 1440);
  const Outcome slow = run("ringside compare --fail-over 20 before.replay slow.replay");
  EXPECT_EQ(slow.status, 1);
  EXPECT_THAT(slow.out, HasSubstr("262 µs -> 1.44 ms"));
  EXPECT_THAT(slow.err, ContainsRegex("p99.*frame|frame.*p99"));
  for (const auto& [arguments, status] : {std::pair{"before.replay slow.replay", 0},
                                          {"--fail-over 20 slow.replay before.replay", 0},
                                          {"--fail-over 500 before.replay slow.replay", 0},
                                          {"--fail-over 20 before.replay noisy.replay", 0},
                                          {"--fail-over 20 --noise 1us before.replay noisy.replay", 1},
                                          {"--fail-over 20 --scope 'fra*' before.replay slow.replay", 1},
                                          {"--fail-over 20 --scope misspelt before.replay slow.replay", 2}})
    EXPECT_EQ(run(std::string("ringside compare ") + arguments).status, status) << arguments;
}

TEST_F(Answers, ReplayForgetsTheLocksThatAreDoneWith) {
  write("long.awk", R"(BEGIN { for (n = 1; n <= turns; ++n) { m = n == 1 ? "m" : stem n
    print n, "A obtain", m; print n, "B wait", m; print n + 1, "A release", m; print n + 1, "B cancel", m } })");
  // A lock of a family takes a few bytes, and another its name. The figures of either would take over a thousand.
  for (const auto& [stem, most_bytes] : {std::pair{"m#", 100}, {"lock", 300}}) {
    const auto peak_bytes = [&](int turns) {
      prepare(fmt::format("awk -v turns={} -v 'stem={}' -f long.awk >long.replay", turns, stem));
      return 1024 * std::stol(run("env time -f %M ringside replay -j 1 long.replay").err);
    };
    EXPECT_LT(peak_bytes(250'000) - peak_bytes(50'000), 200'000 * most_bytes) << stem;
  }
}

}  // namespace
}  // namespace ringside
