// A linearizability check's options, its summary and its saved file.
#include <filesystem>
#include <fstream>
#include <regex>

#include "explorer/verdicts.hpp"
#include "linearize/structures.hpp"

namespace ringside::scenarios {
namespace {

using testing::HasSubstr;

std::string without_name(const ExploreResult& result) { return text_of(result).substr(text_of(result).find(": ")); }

TEST(LawOptions, APassSaysWhatWasComplete) {
  Linearizability<LockedQueue, Items> laws = laws_of_a_queue(false);
  const ExploreResult cut = laws.check({.max_executions = 1000});
  EXPECT_EQ(cut.executions(), 1000);
  EXPECT_FALSE(cut.exhaustive());
  EXPECT_THAT(text_of(cut), testing::ContainsRegex(
                                "passed 1,000 executions of [0-9]+ scenarios, with seed [0-9]+\n"
                                "Complete up to 3 calls on 3 threads, out of push\\(1 or 2\\), pop\\(\\). The rest"));

  // 6 pairs of calls, each in two orders; and 300 random scenarios of that size.
  laws.limit_scenarios({.threads = 2, .calls_per_thread = 1, .calls_before = 0, .calls_after = 0});
  const ExploreResult whole = laws.check({.max_executions = 10'000});
  EXPECT_TRUE(whole.exhaustive());
  EXPECT_THAT(text_of(whole), HasSubstr("passed 612 executions of 306 scenarios"));
  EXPECT_FALSE(laws.check({.max_executions = 10'000, .max_preemptions = 1}).exhaustive());
  EXPECT_THAT(text_of(laws.check(at_random({}, 300))), HasSubstr("complete for no size"));
}

TEST(LawOptions, JobsChangeNothing) {
  for (const bool is_wrong : {false, true}) {
    const ExploreResult alone = laws_of_a_queue(is_wrong).check({.max_executions = 5000, .name = "one"});
    const ExploreResult shared = laws_of_a_queue(is_wrong).check({.max_executions = 5000, .name = "two", .jobs = 3});
    EXPECT_EQ(alone.ok(), !is_wrong);
    const std::regex file("(one|two)(-2)?\\.schedule");
    EXPECT_EQ(std::regex_replace(without_name(alone), file, ""), std::regex_replace(without_name(shared), file, ""));
  }
}

TEST(LawOptions, ShardsShareTheScenariosOut) {
  Linearizability<LockedQueue, Items> laws = laws_of_a_queue(false);
  laws.limit_scenarios({.threads = 2, .calls_per_thread = 1, .calls_before = 0, .calls_after = 0});
  for (const std::uint32_t index : {1U, 2U}) {
    const ExploreResult part = laws.check({.max_executions = 10'000, .shard = ExploreOptions::Shard{index, 2}});
    EXPECT_THAT(text_of(part), HasSubstr("passed 306 executions of 153 scenarios"));
    EXPECT_FALSE(part.exhaustive());
  }
}

TEST(LawOptions, AnAcceptedRaceIsExploredAndWarnedOfInAnyJob) {
  for (const std::uint32_t jobs : {1U, 2U}) {
    Linearizability<int, int> laws;
    laws.operation("store", [](int& cell, int value) { cell = value; }, [](int& model, int value) { model = value; });
    laws.operation("load", [](int& cell) { return cell; }, [](int& model) { return model; });
    EXPECT_EQ(laws.check({.max_executions = 2000, .jobs = jobs}).verdict(), Verdict::data_race);
    const ExploreOptions accepting{.max_executions = 2000, .accepted_races = {"options_test.cpp"}, .jobs = jobs};
    const ExploreResult result = laws.check(accepting);
    EXPECT_TRUE(result.ok()) << result;
    EXPECT_THAT(result.warnings(), testing::Contains(HasSubstr("a race is accepted")));
    laws.operation("add", [](int& cell) { return ++cell; }, [](int& model) { return ++model; });
    const ExploreResult lost = laws.check(accepting);
    EXPECT_EQ(laws.check({.replay = lost.schedule(), .accepted_races = accepting.accepted_races}).verdict(),
              Verdict::not_linearizable)
        << lost;
  }
}

TEST(LawOptions, WhatMakesNoSenseIsRefused) {
  const auto refusal_of = [](const ScenarioSizes& sizes) {
    Linearizability<LockedQueue, Items> laws = laws_of_a_queue(false);
    laws.limit_scenarios(sizes);
    return text_of(laws.check());
  };
  EXPECT_THAT(refusal_of({.threads = 1}), HasSubstr("room for 2 threads"));
  EXPECT_THAT(refusal_of({.threads = 4, .calls_per_thread = 4}), HasSubstr("too many orders"));
  EXPECT_THAT(refusal_of({.calls_before = UINT32_MAX}), HasSubstr("at most 255 calls"));
  Linearizability<LockedQueue> laws;
  EXPECT_THAT(text_of(laws.check()), HasSubstr("from 1 to 64 operations"));
  laws.operation("pop", &LockedQueue::pop).only_by("consumer");
  laws.operation("push", &LockedQueue::push).only_by("consumer", 2);
  EXPECT_THAT(text_of(laws.check()), HasSubstr("one number of threads"));
  laws.operation("pop", &LockedQueue::pop);
  EXPECT_THAT(text_of(laws.check()), HasSubstr("two operations are named"));
}

TEST(LawOptions, ASavedScenarioReplaysOrSaysWhyNot) {
  const std::string sample = RINGSIDE_SOURCE_DIR "/fixtures/schedules/two-pops.schedule";
  EXPECT_EQ(laws_of_a_queue(true).check({.replay = sample}).verdict(), Verdict::not_linearizable);
  EXPECT_THAT(text_of(laws_of_a_queue(false).check({.replay = sample})), HasSubstr("no longer fits the code"));

  const std::string saved = (std::ostringstream() << std::ifstream(sample).rdbuf()).str();
  const auto replay_with = [&](const std::string& pattern, const std::string& replacement) {
    const std::string path = std::filesystem::absolute("edited-scenario.schedule");
    std::ofstream(path) << std::regex_replace(saved, std::regex(pattern), replacement);
    return text_of(laws_of_a_queue(true).check({.replay = path}));
  };
  EXPECT_THAT(replay_with("\ncall before", "\r\n\r\nCALL\tBefore"), HasSubstr("not linearizable"));
  EXPECT_THAT(replay_with("\ncall 2 pop", "\ncall 2 peek"),
              testing::ContainsRegex("schedule:[0-9]+: .*no operation is named \"peek\""));
  EXPECT_THAT(replay_with("\ncall 2 pop", "\ncall 2 push"), HasSubstr("now takes 1 argument"));
  EXPECT_THAT(replay_with("\ncall 2 pop", "\ncall 12 pop"), HasSubstr("a thread from 1 to 9"));
  EXPECT_THAT(replay_with("before push 1", "before push 7"), HasSubstr("does not make \"7\""));
  EXPECT_THAT(replay_with("\ncall .*", ""), HasSubstr("has no calls"));
}

TEST(LawOptions, NamesAndValuesStayText) {
  Linearizability<std::atomic<int>, int> laws;
  laws.operation(
      "say \"\x1b[2J\" # twice", [](std::atomic<int>& /*cell*/, const std::string& text) { return text; },
      [](int& /*model*/, std::string_view /*text*/) { return std::string("\x07"); },
      rc::gen::just<std::string>("a \"b\"\n\x1b"));
  const ExploreResult found = laws.check({.max_executions = 10});
  EXPECT_THAT(text_of(found), HasSubstr(R"(say "\x1b[2J" # twice("a \"b\")"));
  EXPECT_THAT(text_of(found), testing::Not(testing::ContainsRegex("[\x07\x1b]")));
  EXPECT_EQ(laws.check({.replay = found.schedule()}).verdict(), Verdict::not_linearizable) << found;
}

}  // namespace
}  // namespace ringside::scenarios
