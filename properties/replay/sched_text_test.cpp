#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/analysis.hpp"
#include "formats/load.hpp"
#include "formats/sched_text/import.hpp"
#include "formats/task_state.hpp"
#include "log/text/writer.hpp"

namespace ringside::formats {
namespace {

log::Log imported(const std::string& text) {
  std::istringstream input(text);
  return load(input).trace;
}

std::string switch_line(int cpu, int microsecond, int old_thread, int new_thread) {
  std::ostringstream line;
  line << "t-1 [00" << cpu << "] 0.00000" << microsecond << ": sched_switch: prev_comm=t prev_pid=" << old_thread
       << " prev_prio=120 prev_state=S ==> next_comm=t next_pid=" << new_thread << " next_prio=120\n";
  return line.str();
}

TEST(SchedText, ReadsEverySpellingOfASwitch) {
  const std::string keyed =
      "prev_comm=a b:c-1 prev_pid=7 prev_prio=120 prev_state=D|K ==> next_comm=<x> [1] next_pid=9 next_prio=-1";
  const std::string brief = "a b:c-1:7 [120] D ==> <x> [1]:9 [-1]";
  for (const std::string& text : {
           "# tracer: nop\n  a b:c-1-7 [003] 12.5: sched_switch: " + keyed + "\\n\\\n",
           "  a b:c-1-7     [003] d..2. 12.500000: sched_switch: " + keyed + "\r\n",
           "<7>-7  (-----) [003] d..3   12.500000000: sched_switch: " + keyed,
           "<html>\n<script>var re = /sched_switch: (.*)/;\n</script><script>\nt-7 (  7) [003] .... 12.5: "
           "sched_switch: " +
               keyed,
           "cpus=4\n\t<...>-7 [003]  12.500000: sched_switch:          " + brief,
           "cpus=4\n a b:c-1-7       3d..4. 12.500000: sched_switch:         " + brief,
           "\xEF\xBB\xBF"
           "a b\t7/7\t\t[003] 12.5:\t\t1 sched:sched_switch: " +
               brief + "\n\taddress symbol (module)\n",
           "  a b     7 [003]    12.500000: sched:sched_switch: " + keyed,
           std::string("t-7 [003] 12.5: sched_switch: prev_comm=a b:c-1 prev_pid=7 prev_prio=1 prev_state=130 "
                       "next_comm=<x> [1] next_pid=9"),
       }) {
    EXPECT_EQ(log::to_text(imported(text)),
              "ringside 1\nthread 7 \"a b:c-1\"\nthread 9 \"<x> [1]\"\n12500000000 7 switch 9 cpu=3 reason=io\n")
        << text;
  }
}

TEST(SchedText, MapsStatesToReasons) {
  const std::vector<std::pair<SwitchReason, std::vector<const char*>>> states{
      {SwitchReason::preempted, {"R", "R+", "0", "256", "2048", "4096"}},
      {SwitchReason::sleep, {"S", "I", "1", "128", "1026", "D|N"}},
      {SwitchReason::io, {"D", "D|K", "D|W", "2", "130"}},
      {SwitchReason::stopped, {"T", "t", "4", "8"}},
      {SwitchReason::exited, {"x", "X", "Z", "16", "32", "64"}},
      {SwitchReason::unknown, {"?", "65536"}}};
  for (const auto& [reason, spellings] : states) {
    for (const char* const state : spellings) EXPECT_EQ(linux_reason(state), reason) << state;
  }
}

TEST(SchedText, ALostEventsLineDropsTheOpenRunOfItsCpu) {
  for (const std::string marker :
       {"CPU:2 [17 EVENTS DROPPED]\n", "CPU:2 [EVENTS DROPPED]\n", "  second: CPU:2 [EVENTS DROPPED]\n",
        "CPU:2 [LOST 1 EVENTS]\r\n", "swapper 0 [002] 0.000002: PERF_RECORD_LOST lost 12\n"}) {
    const log::Log log = imported(switch_line(2, 1, 0, 5) + switch_line(1, 2, 0, 6) + marker + switch_line(2, 3, 5, 0) +
                                  switch_line(1, 4, 6, 0));
    const analysis::Analysis replay = analysis::analyse(log);
    EXPECT_EQ(replay.schedule.run_total(), (TimeAndCount{Duration{2000}, 1})) << marker;
    ASSERT_EQ(replay.findings.size(), 1U);
    EXPECT_EQ(replay.findings[0].kind, log::FindingKind::lost_switch);
    EXPECT_EQ(replay.findings[0].line, 3U);
  }
}

TEST(SchedText, ReadsPerfsOwnSwitchesWhereAThreadExitsUnseen) {
  const auto record = [](int thread, int microsecond, const char* what) {
    return fmt::format("my game {} [002] 0.00000{}: PERF_RECORD_{}\n", thread, microsecond, what);
  };
  const std::string whole = record(5, 1, "SWITCH IN") + switch_line(2, 3, 5, 99) + record(5, 3, "SWITCH OUT preempt") +
                            record(6, 4, "SWITCH IN") + record(5, 6, "SWITCH IN");
  const log::Log log = imported(whole + record(5, 7, "SWITCH OUT"));
  const analysis::Analysis replay = analysis::analyse(log);
  EXPECT_EQ(replay.schedule.run_total(), (TimeAndCount{Duration{3000}, 2}));
  EXPECT_EQ(replay.findings.size(), 0U);
  const log::Log lossy = imported(whole + record(5, 7, "LOST lost 2") + record(5, 8, "SWITCH OUT"));
  EXPECT_EQ(analysis::analyse(lossy).schedule.run_total(), (TimeAndCount{Duration{2000}, 1}));
  EXPECT_NE(analysis::analyse(lossy).findings.size(), 0U);
}

TEST(SchedText, ASwitchCutAnywhereInItsFieldsIsAFinding) {
  const std::string whole = switch_line(0, 2, 5, 1234);
  for (std::size_t length = whole.find("sched_switch") + 8; length < whole.find("next_prio"); ++length) {
    const log::Log log = imported(switch_line(0, 1, 0, 5) + whole.substr(0, length));
    EXPECT_EQ(log.events.size(), 1U) << length;
    ASSERT_EQ(log.read_findings.size(), 1U) << length;
    EXPECT_EQ(log.read_findings[0].kind, log::FindingKind::truncated);
  }
}

TEST(SchedText, NoRunIsStretchedOverACutSwitch) {
  const std::string cut = switch_line(0, 2, 5, 0).substr(0, 60) + '\n';
  const log::Log log = imported(switch_line(0, 1, 0, 5) + cut + cut + switch_line(0, 4, 5, 0));
  EXPECT_EQ(analysis::analyse(log).schedule.run_total().count, 0U);
}

TEST(SchedText, APerfTaskNamedLikeAKeywordIsStillATrace) {
  EXPECT_EQ(imported("ringside 5 [000] 1.0: sched:sched_switch: ringside:5 [120] S ==> b:0 [120]").events.size(), 1U);
}

TEST(SchedText, SkipsOtherEventsThatMentionSwitches) {
  const log::Log log = imported("t-1 [000] 0.1: tracing_mark_write: B|1|sched_switch: on\n" + switch_line(0, 1, 0, 5));
  EXPECT_EQ(log.events.size(), 1U);
  EXPECT_TRUE(log.read_findings.empty());
}

TEST(SchedText, ATaskMayBeNamedLikeTheSyntaxAroundIt) {
  for (const std::string name : {"#1", "sched_switch:", "x prev_pid=3", "next_pid=4", "a ==> b"}) {
    const log::Log log =
        imported(fmt::format("{0}-7 [000] 1.5: sched_switch: prev_comm={0} prev_pid=7 prev_prio=1 prev_state=S "
                             "==> next_comm={0} next_pid=9 next_prio=1\n",
                             name));
    ASSERT_EQ(log.events.size(), 1U) << name;
    EXPECT_EQ(log.threads[log.events[0].thread] + log.threads[log.events[0].context_switch().new_thread], "79") << name;
    EXPECT_EQ(log.thread_labels.at(log.events[0].thread), name);
  }
}

TEST(SchedText, RefusesATimeOrCpuThatItCannotUse) {
  const std::string fields = " sched_switch: a:1 [1] S ==> b:2 [1]";
  EXPECT_THAT([&] { imported("t-1 [000] 99999999999.5:" + fields); },
              testing::ThrowsMessage<log::InputError>(testing::HasSubstr("the time")));
  EXPECT_THAT([&] { imported("t-1 [000] 123456:" + fields); },
              testing::ThrowsMessage<log::InputError>(testing::HasSubstr("raw counter")));
  EXPECT_THAT([&] { imported("t-1 [000] 2,0:" + fields); },
              testing::ThrowsMessage<log::InputError>(testing::HasSubstr("decimal point")));
  EXPECT_THAT([&] { imported("t 1/1 1.5:" + fields); },
              testing::ThrowsMessage<log::InputError>(testing::HasSubstr("no CPU")));
}

}  // namespace
}  // namespace ringside::formats
