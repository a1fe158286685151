// `ringside compare --fail-over`.
#include <gmock/gmock.h>

#include "replay/workspace.hpp"

namespace ringside {
namespace {

class Gate : public Workspace {
 protected:
  /// 100 frames of `usual` microseconds, of which two take `slow`.
  void write_frames(const std::string& file, int usual, int slow) const {
    std::string text;
    for (int frame = 0; frame < 100; ++frame)
      text += fmt::format("{} A begin frame\n{} A end\n", frame * 10'000'000,
                          frame * 10'000'000 + 1000 * (frame < 2 ? slow : usual));
    write(file, text);
  }

  [[nodiscard]] Outcome judge(const std::string& options = "") const {
    return run("ringside compare --fail-over 20% before.replay after.replay " + options);
  }
};

TEST_F(Gate, FailsOnAP99ThatGrewButNotOnNoise) {
  write_frames("before.replay", 2, 262);
  write_frames("noisy.replay", 4, 270);
  write_frames("slow.replay", 2, 1440);
  const Outcome slow = run("ringside compare --fail-over 20 before.replay slow.replay");
  EXPECT_EQ(slow.status, 1);
  EXPECT_THAT(slow.out, testing::HasSubstr("262 µs -> 1.44 ms"));
  EXPECT_THAT(slow.err, testing::ContainsRegex("p99.*frame|frame.*p99"));
  for (const auto& [arguments, status] : {std::pair{"before.replay slow.replay", 0},
                                          {"--fail-over 20 slow.replay before.replay", 0},
                                          {"--fail-over 500 before.replay slow.replay", 0},
                                          {"--fail-over 20 before.replay noisy.replay", 0},
                                          {"--fail-over 20 --noise 1us before.replay noisy.replay", 1},
                                          {"--fail-over 20 --scope 'fra*' before.replay slow.replay", 1},
                                          {"--fail-over 20 --scope misspelt before.replay slow.replay", 2}})
    EXPECT_EQ(run(std::string("ringside compare ") + arguments).status, status) << arguments;
}

/// `count` frames, a tenth of a second apart, of `length_of(frame)` microseconds.
template <typename Length>
std::string frames_of(int count, Length length_of) {
  std::string text;
  for (std::int64_t frame = 0; frame < count; ++frame) {
    text += fmt::format("{} A begin frame\n{} A end\n", frame * 100'000'000,
                        frame * 100'000'000 + std::int64_t{1000} * length_of(frame));
  }
  return text;
}

TEST_F(Gate, JudgesTheTotalAndEachPartOfTheDistribution) {
  const auto slow_in_a_hundred = [](int slow) {
    return frames_of(1000, [=](std::int64_t frame) { return frame % 100 < slow ? 50'000 : 1000; });
  };
  const auto with_fast_third = [](int length) {
    return frames_of(1000, [=](std::int64_t frame) { return frame % 3 == 0 ? length : 9000; });
  };
  const auto brief = [](std::int64_t /*frame*/) { return 5; };
  for (const auto& [before, after, words] : {std::tuple{slow_in_a_hundred(2), slow_in_a_hundred(33), "p9. of frame"},
                                             {with_fast_third(1000), with_fast_third(2000), "p20 of frame"},
                                             {frames_of(10, brief), frames_of(1000, brief), "total of frame"},
                                             {slow_in_a_hundred(50), slow_in_a_hundred(51), "^$"}}) {
    write("before.replay", before);
    write("after.replay", after);
    const Outcome outcome = judge();
    EXPECT_EQ(outcome.status, outcome.err.empty() ? 0 : 1);
    EXPECT_THAT(outcome.err, testing::ContainsRegex(words));
  }
}

TEST_F(Gate, DoesNotPassOnWhatWasDroppedButTakesAFlightRecordersSnapshot) {
  write_frames("before.replay", 2, 2);
  write("after.replay", read("before.replay") + "995000000 A gap dropped=9\n");
  EXPECT_THAT(judge().err, testing::HasSubstr("1 gap"));
  EXPECT_EQ(judge().status, 2);
  write("after.replay", "0 A gap dropped=9\n" + read("before.replay") + "995000000 A gap dropped=0\n");
  EXPECT_EQ(judge().status, 0);
}

TEST_F(Gate, OnDeadlocksFailsARecordingThatIsCutShort) {
  write_frames("run.replay", 2, 2);
  prepare("ringside convert run.replay -o whole.ringside && head -c -3 whole.ringside >cut.ringside");
  EXPECT_EQ(run("ringside replay --fail-on deadlock whole.ringside").status, 0);
  const Outcome cut = run("ringside replay --fail-on deadlock cut.ringside");
  EXPECT_EQ(cut.status, 1);
  EXPECT_THAT(cut.err, testing::HasSubstr("truncated"));
}

TEST_F(Gate, TakesOnlyAPercentage) {
  write_frames("run.replay", 2, 2);
  for (const std::string percent : {"nan", "inf", "-1", "%", "20x"})
    EXPECT_THAT(run("ringside compare run.replay run.replay --fail-over=" + percent).err,
                testing::HasSubstr("a percentage"))
        << percent;
}

TEST_F(Gate, FailsARunThatHungThoughItsFinishedScopesAreAsFast) {
  write_frames("before.replay", 2, 262);
  const std::string frames = read("before.replay");
  for (const auto& [ending, words] :
       {std::pair{"1000000000 A begin frame\n1000001000 B obtain m\n", "^$"},
        {"1000000000 A begin frame\n9000000000 B obtain m\n", "never ended, of frame went from 262 µs to 8.00 s"},
        {"1000000000 A obtain x\n1000000000 B obtain y\n1000000001 A wait y\n1000000001 B wait x\n", "deadlock"}}) {
    write("after.replay", frames + ending);
    const Outcome outcome = judge();
    EXPECT_EQ(outcome.status, outcome.err.empty() ? 0 : 1) << ending;
    EXPECT_THAT(outcome.err, testing::ContainsRegex(words));
  }
  prepare("ringside convert before.replay -o whole.ringside && head -c -3 whole.ringside >after.replay");
  EXPECT_EQ(judge().status, 1);
}

TEST_F(Gate, AnIdleWorkerOfALongerRunIsNoHang) {
  const std::string idling = "0 A begin get_job\n10 A end\n20 A begin get_job\n";
  write("before.replay", idling + "1000000 B obtain m\n");
  write("after.replay", idling + "9000000 B obtain m\n");
  EXPECT_EQ(judge().status, 0);
}

TEST_F(Gate, DoesNotPassOnItsLocksARunThatHasNoneOfTheScopes) {
  write("before.replay", "0 A begin frame\n1 A obtain m\n2 A release m\n3 A end\n");
  write("after.replay", "0 A begin tick\n1 A obtain m\n2 A release m\n900000 A end\n");
  EXPECT_EQ(judge().status, 2);
  EXPECT_EQ(judge("--lock '*'").status, 0);
}

TEST_F(Gate, ALittleMoreInEachOfManyInstancesIsNoNoise) {
  for (const auto& [file, length] : {std::pair{"before.replay", 1'000}, {"after.replay", 9'000}}) {
    std::string text;
    for (int call = 0; call < 500; ++call)
      text += fmt::format("{} A begin hash\n{} A end\n", call * 10'000, call * 10'000 + length);
    write(file, text);
  }
  EXPECT_EQ(judge().status, 1);
  EXPECT_EQ(judge("--noise 10us").status, 0);
}

TEST_F(Gate, KnowsALockThatARebuildMoved) {
  const auto contention = [](std::string_view lock, int from, int to) {
    return fmt::format("{1} A obtain {0}\n{1} B wait {0}\n{2} A release {0}\n{2} B cancel {0}\n", lock, from, to);
  };
  write("before.replay", contention("main+0x1a", 0, 900'000) + contention("app+0x10", 900'000, 990'000));
  write("after.replay", contention("main+0x2f", 0, 900'000) + contention("app+0x10", 900'000, 990'000));
  const Outcome outcome = judge();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(
      outcome.out,
      testing::ContainsRegex("main +900 µs -> 900 µs(.*\n)* +app\\+0x10 |app\\+0x10 (.*\n)* +main +900 µs -> 900 µs"));
}

}  // namespace
}  // namespace ringside
