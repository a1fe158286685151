// Each checker is shown a result that is wrong for its log, and has to say so.
#include <gmock/gmock.h>

#include "analysis/analysis.hpp"
#include "check/drivers/ring_replay.hpp"
#include "check/invariants/lock_invariants.hpp"
#include "check/invariants/sched_invariants.hpp"
#include "log/text/reader.hpp"

namespace ringside::check {
namespace {

using testing::HasSubstr;
using testing::Optional;

std::string first_of(const std::vector<Failure>& failures) { return failures.empty() ? "" : failures.front().message; }

std::string audit_locks(const std::string& logged, const std::string& replayed) {
  const log::Log log = log::parse_text_log(logged).trace;
  const log::Log other = log::parse_text_log(replayed).trace;
  std::vector<Failure> failures;
  const analysis::Analysis result = analysis::analyse(other);
  LockAuditor auditor(log);
  const std::unique_ptr<analysis::LockWatcher> watcher = auditor.watch(LockId{0}, result.timelines[0]);
  for (const log::Event& event : log.events) watcher->observe(event, LockState::none);
  watcher->finish();
  auditor.report(failures);
  return first_of(failures);
}

TEST(LockInvariants, CatchATimelineThatDisagreesWithTheEvents) {
  const std::string held = "0 A obtain m\n1 B wait m\n";
  EXPECT_EQ(audit_locks(held, held), "");
  EXPECT_THAT(audit_locks(held, "0 A obtain m\n"), HasSubstr("missing from the timeline"));
  EXPECT_THAT(audit_locks(held, held + "2 B cancel m\n"), HasSubstr("events that the log has not"));
  EXPECT_THAT(audit_locks(held, "0 A obtain m\n1 B obtain m\n"), HasSubstr("owner or depth"));
  EXPECT_THAT(audit_locks(held, "0 A obtain m\n1 B cancel m\n"), HasSubstr("state disagrees"));
  EXPECT_THAT(audit_locks(held, "0 A obtain m\n1 B wait_shared m\n"), HasSubstr("max_waiters"));
  EXPECT_THAT(audit_locks("0 A wait m\n3 A cancel m\n", "0 A cancel m\n3 A cancel m\n"), HasSubstr("wait totals"));
  EXPECT_THAT(audit_locks("0 A wait_shared m\n", "0 A cancel m\n"), HasSubstr("hold or wait totals"));
  EXPECT_THAT(audit_locks("0 A obtain_shared m\n1 B obtain_shared m\n2 B wait m\n2 B cancel m\n",
                          "0 A obtain_shared m\n1 B obtain_shared m\n2 B wait_shared m\n2 B cancel m\n"),
              HasSubstr("state disagrees"));
}

TEST(LockInvariants, CatchAnEngineWithNoHistoryThatWasToldSomethingElse) {
  const auto audit = [](LockVerb last_verb) {
    const log::Log log = log::parse_text_log("0 A obtain m\n1 B wait m\n").trace;
    LockTimeline timeline(LockTimeline::Keeps::figures);
    LockAuditor auditor(log);
    const std::unique_ptr<analysis::LockWatcher> watcher = auditor.watch(LockId{0}, timeline);
    for (const log::Event& event : log.events) {
      timeline.append(event.time, event.thread, event.is_wait() ? last_verb : event.lock_verb());
      watcher->observe(event, LockState::none);
    }
    watcher->finish();
    std::vector<Failure> failures;
    auditor.report(failures);
    return first_of(failures);
  };
  EXPECT_EQ(audit(LockVerb::wait), "");
  EXPECT_THAT(audit(LockVerb::obtain), HasSubstr("owner or depth"));
  EXPECT_THAT(audit(LockVerb::cancel), HasSubstr("state disagrees"));
  EXPECT_THAT(audit(LockVerb::wait_shared), HasSubstr("max_waiters"));
}

TEST(LockInvariants, CatchAWrongStateInAThreadThatNoEventNames) {
  EXPECT_THAT(audit_locks("0 A obtain_shared m\n1 B cancel m\n2 B cancel m\n",
                          "0 A obtain_shared m\n1 B cancel m\n2 A release_shared m\n"),
              HasSubstr("holding and blocking segments"));
}

TEST(LockInvariants, CatchDisorderedSegments) {
  const auto disorder = [](const std::vector<Segment>& segments) { return segment_disorder(segments, 9); };
  const auto holding = [](std::uint32_t from, std::uint32_t to) {
    return Segment(LockState::holding, EventIndex{from}, EventIndex{to});
  };
  const Segment open(LockState::waiting, EventIndex{5});
  EXPECT_EQ(disorder({holding(0, 2), holding(2, 5), open}), std::nullopt);
  EXPECT_THAT(disorder({holding(0, 3), holding(2, 5)}), Optional(HasSubstr("overlaps")));
  EXPECT_THAT(disorder({open, holding(6, 7)}), Optional(HasSubstr("is open")));
  EXPECT_THAT(disorder({holding(3, 3)}), Optional(HasSubstr("empty")));
  EXPECT_THAT(disorder({holding(3, 9)}), Optional(HasSubstr("outside")));
}

TEST(RingInvariants, CatchCountersThatDoNotBalance) {
  const RingTally tally{.reserved = 5, .published = 3, .refused = 1, .abandoned = 1};
  EXPECT_EQ(counter_imbalance({5, 2, 2}, tally, 2), std::nullopt);
  for (const RingCounters wrong : {RingCounters{4, 2, 2}, RingCounters{5, 1, 2}, RingCounters{5, 2, 3}}) {
    EXPECT_THAT(counter_imbalance(wrong, tally, 2), Optional(HasSubstr("the steps make 5, 2 and 2")));
  }
}

TEST(SchedInvariants, CatchRunsThatTheSwitchesDoNotSupport) {
  using Stint = ringside::Run;
  const log::Log log =
      log::parse_text_log("0 0 switch 1 cpu=0\n2 0 switch 1 cpu=1\n5 1 switch 0 cpu=0 reason=io\n8 0 switch 1 cpu=0\n")
          .trace;
  const auto audit = [&](const std::vector<Stint>& runs) {
    detail::RunList list;
    for (const Stint& run : runs) list.push_back(run);
    std::vector<Failure> failures;
    check_schedule_invariants(log, analysis::TimeOrder(log),
                              std::vector{ThreadSchedule(ThreadId{1}, list, std::vector<bool>(runs.size()))}, failures);
    return first_of(failures);
  };
  const Stint first{Time{0}, Time{5}, CpuId{0}, SwitchReason::io, kIdleThread};
  const Stint last{.from = Time{8}};
  EXPECT_EQ(audit({first, last}), "");
  for (const Stint& wrong : {Stint{Time{0}, Time{8}, CpuId{0}, SwitchReason::io, kIdleThread},
                             Stint{Time{0}, Time{5}, CpuId{0}, SwitchReason::sleep, kIdleThread},
                             Stint{Time{1}, Time{5}, CpuId{0}, SwitchReason::io, kIdleThread}, Stint{.from = Time{0}}})
    EXPECT_THAT(audit({wrong}), HasSubstr("consecutive switches"));
  EXPECT_THAT(audit({first, {.from = Time{2}, .cpu = CpuId{1}}}), HasSubstr("overlap"));
}

TEST(SchedInvariants, CatchPartsLargerThanTheWhole) {
  const log::Log log = log::parse_text_log("0 1 begin draw\n0 1 attach loader\n").trace;
  std::vector<Failure> failures;
  check_scope_invariants(log, std::vector<ScopeTotals>{{.total = Duration{1}, .self = Duration{2}}},
                         std::vector<Fiber>{{.running = Duration{1}}}, failures);
  ASSERT_EQ(failures.size(), 2U);
  EXPECT_THAT(failures[0].message, HasSubstr("scope draw"));
  EXPECT_THAT(failures[1].message, HasSubstr("fiber loader"));
}

}  // namespace
}  // namespace ringside::check
