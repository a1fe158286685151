// `hunt --each`, `hunt --from`, and the story.
#include "hunt/hunt_fixture.hpp"

namespace ringside {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using VerdictsByName = std::map<std::string, std::string>;

class Suites : public Hunt {
 protected:
  /// Hunts each test of the command, and returns the JSON results keyed by test name.
  [[nodiscard]] json tests_of(const std::string& command, int status, const std::string& options = "") const {
    const Outcome outcome = run(fmt::format("ringside hunt --each --runs 300 --json {} -- {}", options, command));
    EXPECT_EQ(outcome.status, status) << outcome.err;
    json tests = json::object();
    for (const json& test : json::parse(outcome.out).value("tests", json::array())) tests[test["name"]] = test;
    return tests;
  }

  static VerdictsByName verdicts_in(const json& tests) {
    VerdictsByName verdicts;
    for (const auto& [name, test] : tests.items()) verdicts[name] = test["verdict"];
    return verdicts;
  }

  /// Each line is a test's name, its shell command and its properties.
  void write_ctest_project(const std::vector<std::array<std::string, 3>>& tests) const {
    std::string text;
    for (const auto& [name, script, properties] : tests) {
      text += fmt::format("add_test([=[{}]=] /bin/sh -c [=[{}]=])\n", name, script);
      if (!properties.empty()) text += fmt::format("set_tests_properties([=[{}]=] PROPERTIES {})\n", name, properties);
    }
    write("project/CTestTestfile.cmake", text);
  }

  const std::string googletest_ = "ringside-googletest-subject";
  const std::string ctest_ = "ctest --test-dir project";
};

TEST_F(Suites, EachKindOfResultIsToldAndNoneStopsTheRest) {
  const json tests = tests_of(googletest_ + " --gtest_filter=-Long.*", 1, "--junit out/junit.xml");
  EXPECT_EQ(verdicts_in(tests), (VerdictsByName{{"Plain.Passes", "passed"},
                                                {"Plain.Fails", "failing"},
                                                {"Plain.Skips", "skipped"},
                                                {"Plain.DISABLED_Crashes", "skipped"},
                                                {"Plain.IsRefused", "refused"},
                                                {"Plain.WorksOnce", "refused"},
                                                {"Turns.AreFew", "passed"},
                                                {"Turns.AreMany", "passed"},
                                                {"Counter.IsTwo", "flaky"},
                                                {"Counter.IsEven", "flaky"},
                                                {"Small/Sized.FailsForTwo/0", "passed"},
                                                {"Small/Sized.FailsForTwo/1", "failing"}}));
  EXPECT_THAT(tests["Counter.IsTwo"]["failure"]["message"], HasSubstr("count_to_two() Which is: 1"));
  EXPECT_EQ(tests["Counter.IsTwo"]["failure"]["cause"], tests["Counter.IsEven"]["failure"]["cause"]);
  EXPECT_NE(tests["Counter.IsTwo"]["failure"]["cause"], tests["Plain.Fails"]["failure"]["cause"]);
  for (const char* const name : {"Counter.IsTwo", "Small/Sized.FailsForTwo/1"}) {
    const Outcome again = run(tests[name]["failure"]["rerun"]);
    EXPECT_EQ(again.status, 1);
    EXPECT_THAT(again.err,
                AllOf(HasSubstr("thread 0 fails a check at googletest_subject.cpp"), Not(HasSubstr("fits"))));
  }
  EXPECT_THAT(read("out/junit.xml"), AllOf(HasSubstr(R"(tests="12" failures="4" errors="2" skipped="2")"),
                                           HasSubstr("&#60;a&#62; &#38;"), Not(HasSubstr("<a>"))));
  EXPECT_THAT(read("failures/index.html"), HasSubstr("Counter.IsEven"));
}

TEST_F(Suites, TheStatusIsOfTheWorstVerdict) {
  EXPECT_EQ(tests_of(googletest_ + " --gtest_filter=*Passes:*Skips", 0).size(), 2U);
  EXPECT_EQ(tests_of(googletest_ + " --gtest_filter=*Passes:*Refused", 2).size(), 2U);
  expect_refusal(run("ringside hunt --each -- " + googletest_ + " --gtest_filter=Mistyped"), "lists no test");
  expect_refusal(run("ringside hunt --each -- true"), "neither ctest nor");
  EXPECT_EQ(run("ringside hunt --each --seconds 0.001 -- " + googletest_ + " --gtest_filter=Turns.*:Small*0").status,
            2);
}

TEST_F(Suites, RunsGoToTheTestsThatShowNewOrders) {
  const json tests = tests_of(googletest_ + " --gtest_filter=*Passes:Turns.*", 0);
  EXPECT_EQ(tests["Plain.Passes"]["runs"], 2);
  EXPECT_GT(tests["Turns.AreFew"]["runs"], 24);
  EXPECT_LT(tests["Turns.AreFew"]["runs"], 150);
  EXPECT_EQ(tests["Turns.AreMany"]["runs"], 300);
}

TEST_F(Suites, JobsAndShardsShareOutTheTestsAndChangeNoResult) {
  const std::string command = googletest_ + " --gtest_filter=Counter.*:*Few:Small*";
  const json whole = tests_of(command, 1, "--start 1900000000");
  EXPECT_EQ(tests_of(command, 1, "--start 1900000000 -j 3"), whole);
  const VerdictsByName first = verdicts_in(tests_of(command, 1, "--shard 1/2"));
  VerdictsByName both = verdicts_in(tests_of(command, 1, "--shard 2/2"));
  EXPECT_EQ(first.size() + both.size(), whole.size());
  both.insert(first.begin(), first.end());
  EXPECT_EQ(both, verdicts_in(whole));
}

TEST_F(Suites, OneScreenGroupsTheTestsOfOneCause) {
  write("script", "#!/bin/sh\nexec " + googletest_ + " \"$@\"\n");
  EXPECT_THAT(run("ringside hunt --each -- sh script --gtest_filter=Counter.*").out,
              ContainsRegex("^FLAKY Counter.IsTwo, Counter.IsEven, for one cause\n[^\n]*\n  when thread [^\n]* at "
                            "lost_update.hpp:[0-9]+\n  [^\n]*IsTwo\n  [^\n]*IsEven\n2 tests: 0 passed, 2 flaky"));
}

TEST_F(Suites, OddNamesSelectExactlyTheirTest) {
  for (const std::string program : {"ringside-catch2-subject", "ringside-doctest-subject"}) {
    prepare("rm -f ran");
    json tests = tests_of(program, 1);
    const json flaky = tests["counts, [mostly] to two"];
    EXPECT_EQ(flaky["verdict"], "flaky") << program;
    EXPECT_THAT(flaky["failure"]["message"], HasSubstr("count_to_two() == 2"));
    EXPECT_THAT(run(flaky["failure"]["rerun"]).err, ContainsRegex("is stopped [^\n]* at lost_update.hpp"));
    tests.erase("counts, [mostly] to two");
    EXPECT_EQ(tests.size(), 8U) << tests;
    for (const auto& [name, test] : tests.items()) {
      EXPECT_EQ(test["verdict"], "passed") << name;
      EXPECT_EQ(std::stoi(run("grep -cxF -e " + support::shell_word(name) + " ran").out), test["runs"]) << name;
    }
  }
}

// CTest is the oracle: it must fail the same tests.
TEST_F(Suites, CTestsPropertiesDecideHowATestRunsAndWhetherItPassed) {
  write("project/inner/mark", "");
  write_ctest_project({{"folder", "test -e mark", "WORKING_DIRECTORY " + path("project/inner").string()},
                       {"environment", "test \"$A $B ${C-none}\" = '1 x:y none'",
                        R"(ENVIRONMENT "A=1;B=x;C=3" ENVIRONMENT_MODIFICATION "B=path_list_append:y;C=unset:")"},
                       {"will fail", "false", "WILL_FAIL TRUE"},
                       {"bad: will fail", "true", "WILL_FAIL TRUE"},
                       {"bad: crash", "kill -SEGV $$", "WILL_FAIL TRUE"},
                       {"passing (text)", "echo 'a{1} d'; false", R"(PASS_REGULAR_EXPRESSION [=[no;a{1} \d]=])"},
                       {"bad: passing text", "echo other", "PASS_REGULAR_EXPRESSION ^all"},
                       {"bad: failing text", "echo oops >&2", "FAIL_REGULAR_EXPRESSION oo[a-z]s"},
                       {"bad: 77", "exit 77", ""},
                       {"bad: slow", "sleep 2", "TIMEOUT 1"},
                       {"skip: status", "exit 9", "SKIP_RETURN_CODE 9"},
                       {"skip: text", "echo no gpu; false", "SKIP_REGULAR_EXPRESSION gpu"},
                       {"skip: disabled", "false", "DISABLED TRUE"}});
  const json tests = tests_of(ctest_, 1);
  const std::string real = run(ctest_ + " | sed -n '/tests FAILED/,$p'").out;
  EXPECT_EQ(tests.size(), 13U);
  for (const auto& [name, verdict] : verdicts_in(tests)) {
    EXPECT_EQ(verdict, name.starts_with("bad") ? "failing" : name.starts_with("skip") ? "skipped" : "passed") << name;
    EXPECT_EQ(real.find("- " + name + " (") != std::string::npos, verdict == "failing") << name;
  }
  EXPECT_EQ(run(tests["bad: failing text"]["failure"]["rerun"]).status, 1);
}

TEST_F(Suites, FixturesDependenciesAndLocksHoldInEveryShardAndRerun) {
  const std::string exclusively = "mkdir held || touch collided; rmdir held";
  write_ctest_project(
      {{"clean", "rm -r data", "FIXTURES_CLEANUP data"},
       {"flaky [1]", "test -d data && exec ringside-hunted-plain mutex wrong", "FIXTURES_REQUIRED data"},
       {"uses it up", "rm data/item", "FIXTURES_REQUIRED data"},
       {"set up", "mkdir data && touch data/item", "FIXTURES_SETUP data"},
       {"second", "test -e first", "DEPENDS first"},
       {"first", "touch first", ""},
       {"one", exclusively, "RESOURCE_LOCK port"},
       {"other", exclusively, "RESOURCE_LOCK port"},
       {"broken", "false", "FIXTURES_SETUP broken"},
       {"blocked", "true", "FIXTURES_REQUIRED broken"}});
  const VerdictsByName expected{{"clean", "passed"},   {"flaky [1]", "flaky"}, {"uses it up", "passed"},
                                {"set up", "passed"},  {"second", "passed"},   {"first", "passed"},
                                {"one", "passed"},     {"other", "passed"},    {"broken", "failing"},
                                {"blocked", "refused"}};
  const json tests = tests_of(ctest_, 1, "-j 4");
  EXPECT_EQ(verdicts_in(tests), expected);
  EXPECT_THAT(run(tests["flaky [1]"]["failure"]["rerun"]).err, HasSubstr("expected both updates"));
  expect_refusal(run(fmt::format("ringside rerun failures/flaky* -- {} -R first", ctest_)), "does not select");
  VerdictsByName shards;
  for (const char* const shard : {"--shard 1/2", "--shard 2/2"}) {
    prepare("rm project/first");
    shards.merge(verdicts_in(tests_of(ctest_, 1, shard)));
  }
  EXPECT_EQ(shards, expected);
  EXPECT_FALSE(std::filesystem::exists(path("project/data")) || std::filesystem::exists(path("project/collided")));
}

TEST_F(Suites, ATestThatFailsOnlyBesideAnotherIsNotBlamed) {
  // `victim` fails while `holder` runs. `holder` busy-waits, which takes real time, until `victim` has failed 25 times.
  write_ctest_project(
      {{"holder", "touch held; until test $(cat failed | wc -l) -ge 25; do :; done; rm held", ""},
       {"victim",
        "test -e seen || until test -e held; do :; done; touch seen; test ! -e held || { echo >>failed; false; }",
        ""}});
  write("project/failed", "");
  EXPECT_EQ(verdicts_in(tests_of(ctest_, 0, "-j 2 --max-steps 4000000000"))["victim"], "passed");
  EXPECT_GE(read("project/failed").size(), 25U);
}

TEST_F(Suites, FromPassesOnlyIfRunsComeToTheSavedFailuresFunctions) {
  const std::string test = googletest_ + " --gtest_filter=Counter.IsTwo";
  ASSERT_EQ(hunt(test).status, 1);
  const auto from = [&](const std::string& command) {
    return run("ringside hunt --from found --runs 50 -o again -- " + command);
  };
  EXPECT_THAT(from(test).out, HasSubstr("FAILED in run 1:"));
  // With other steps before it, the old schedule no longer fits.
  EXPECT_EQ(from(googletest_ + " --gtest_filter=Turns.*:Counter.IsEven").status, 1);
  EXPECT_EQ(from("env FIXED=1 " + test).status, 0);
  for (const char* const filter : {"Turns.AreMany", "Mistyped"})
    expect_refusal(from(googletest_ + " --gtest_filter=" + filter), "nothing was tested: no run came to count_to_two");
  expect_refusal(run("ringside hunt --from missing -- true"), "missing");
}

TEST_F(Suites, TheScheduleOfALateFailureIsAsSmallAsThatFailure) {
  const std::string test = googletest_ + " --gtest_filter=Long.*";
  EXPECT_EQ(failure_of(test)["preemptions"], 1);
  EXPECT_LT(std::stoi(run("grep -c ^turn found").out), 150);
  EXPECT_THAT(rerun(test).err, AllOf(HasSubstr("fails a check"), Not(HasSubstr("no longer fits"))));
}

TEST_F(Suites, GdbStopsAtTheFailedCheck) {
  for (const std::string& test :
       {googletest_ + " --gtest_filter=Counter.IsTwo", std::string("ringside-catch2-subject 'counts*'"),
        std::string("ringside-doctest-subject -tc='counts*'")}) {
    ASSERT_EQ(hunt(test).status, 1);
    EXPECT_THAT(run("echo frame | ringside rerun --gdb found -- " + test).out,
                ContainsRegex("_subject.cpp:[0-9]+\n[0-9]+\t[^\n]*count_to_two\\(\\)"));
  }
}

TEST_F(Suites, TheStoryNamesAWrappersCallerTheSignalAndTheProcess) {
  EXPECT_THAT(hunt("ringside-hunted-plain wrapped wrong").out, HasSubstr("mutex.lock();  // Again."));
  EXPECT_THAT(hunt("ringside-hunted-plain locking-handler wrong").out,
              ContainsRegex("thread 1 of process 1 sends SIGTERM.*thread 0 of process 0 is interrupted by SIGTERM at "
                            "[^\n]*, and runs its handler lock_in_handler@"));
}

}  // namespace
}  // namespace ringside
