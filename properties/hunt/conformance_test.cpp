// Linux is the hunt's oracle: what a program is told must be the same plainly and hunted.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "models/effort.hpp"
#include "replay/workspace.hpp"

namespace ringside {
namespace {

std::string text_of(const std::filesystem::path& source) {
  std::ostringstream text;
  text << std::ifstream(std::filesystem::path(RINGSIDE_SOURCE_DIR) / source).rdbuf();
  return text.str();
}

class Conformance : public Workspace, public testing::WithParamInterface<const char*> {};

constexpr std::array kScenarios{"pipes",
                                "closing_under_a_wait",
                                "stream_sockets",
                                "datagrams",
                                "connections",
                                "splices",
                                "polls",
                                "posix_queues",
                                "system_v",
                                "names",
                                "contents_and_attributes",
                                "extended_attributes",
                                "chosen_times",
                                "fifos",
                                "file_locks",
                                "clocks",
                                "cpu_time",
                                "sleeps",
                                "timer_descriptors",
                                "posix_timers",
                                "interval_timers",
                                "timed_locks",
                                "masks_and_actions",
                                "every_way_to_send",
                                "faults_and_stacks",
                                "stops_and_kills",
                                "children",
                                "programs",
                                "threads",
                                "futexes",
                                "locks",
                                "the_machine"};

TEST_P(Conformance, IsTheSameAsOnLinux) {
  ASSERT_EQ(run(fmt::format("ringside-conformance {} >expected && test -s expected", GetParam())).status, 0);
  // --no-spurious: Linux may wake a waiter spuriously, but the expected transcript has no such wake-up.
  const Outcome hunted =
      run(fmt::format("ringside hunt --runs {} --max-delay 0 --no-spurious -- ringside-conformance {} expected",
                      std::string_view(GetParam()) == "cpu_time" ? 1 : models::with_effort(20), GetParam()));
  EXPECT_EQ(hunted.status, 0) << hunted.out << hunted.err;
}

INSTANTIATE_TEST_SUITE_P(Hunt, Conformance, testing::ValuesIn(kScenarios),
                         [](const testing::TestParamInfo<const char*>& scenario) { return scenario.param; });

using ConformanceSuite = Workspace;

TEST_F(ConformanceSuite, RunsEveryScenarioAndFailsAtADifference) {
  EXPECT_EQ(run("ringside-conformance").out, fmt::format("{}\n", fmt::join(kScenarios, "\n")));
  const Outcome hunted =
      run("ringside-conformance sleeps | sed s/EFAULT/EINVAL/ >expected; ringside hunt -- ringside-conformance sleeps "
          "expected");
  EXPECT_EQ(hunted.status, 1);
  EXPECT_THAT(hunted.out, testing::ContainsRegex("Linux: nanosleep.*EINVAL\nhere: .*EFAULT"));
}

TEST_F(ConformanceSuite, MakesEveryCallThatTheTableDoesNotSimplyPassOn) {
  std::string scenarios;
  for (const char* const family : {"descriptors", "files", "time", "signals", "tasks"})
    scenarios += text_of(fmt::format("properties/hunt/conformance/{}.cpp", family));
  std::istringstream table(text_of("replay/hunt/runtime/linux/table.cpp"));
  int rows = 0;
  for (std::string statement; std::getline(table, statement, ';');) {
    if (statement.find("({SYS_") == std::string::npos || statement.find("{pass") != std::string::npos ||
        statement.find("{deny") != std::string::npos)
      continue;
    for (std::size_t place = 0; (place = statement.find("SYS_", place)) != std::string::npos; ++rows) {
      place += 4;
      const std::string name = statement.substr(place, statement.find_first_of(",}", place) - place);
      const auto is_made_by = [&](const std::string& text) { return scenarios.find(text) != std::string::npos; };
      EXPECT_TRUE(std::ranges::any_of(std::array{"CALL(" + name + ",", "CALL(" + name + ")", "RAW(" + name + ",",
                                                 "RAW(" + name + ")", "SYS_" + name},
                                      is_made_by))
          << name;
    }
  }
  EXPECT_GT(rows, 150);
}

}  // namespace
}  // namespace ringside
