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
  LockAuditor auditor(log, result.locks);
  for (const log::Event& event : log.events) auditor.observe(event);
  auditor.finish(LockId{0});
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

TEST(SchedInvariants, CatchRunsAndWaitsThatTheSwitchesDoNotSupport) {
  using Stint = ringside::Run;
  const log::Log log =
      log::parse_text_log("0 0 switch 1 cpu=0\n2 0 switch 1 cpu=1\n5 1 switch 0 cpu=0 reason=io\n8 0 switch 1 cpu=0\n")
          .trace;
  const auto audit = [&](std::vector<Stint> runs, std::vector<Wait> waits) {
    std::vector<Failure> failures;
    check_schedule_invariants(log, std::vector{ThreadSchedule(ThreadId{1}, std::move(runs), std::move(waits))},
                              failures);
    return first_of(failures);
  };
  const Stint first{Time{0}, Time{5}, CpuId{0}, SwitchReason::io, kIdleThread};
  const Stint last{.from = Time{8}};
  EXPECT_EQ(audit({first, last}, {{Time{5}, Time{8}, SwitchReason::io}}), "");
  EXPECT_THAT(audit({first, last}, {{Time{5}, Time{8}, SwitchReason::sleep}}), HasSubstr("does not join"));
  EXPECT_THAT(audit({{Time{0}, Time{8}, CpuId{0}, SwitchReason::io, kIdleThread}}, {}),
              HasSubstr("consecutive switches"));
  EXPECT_THAT(audit({first, {.from = Time{2}, .cpu = CpuId{1}}}, {}), HasSubstr("overlap"));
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
