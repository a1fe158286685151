#include <gtest/gtest.h>
#include <ringside/lock_timeline.hpp>

namespace ringside {
namespace {

TEST(LockTimeline, TakesAHundredThousandThreadsAtOnce) {
  constexpr std::uint32_t kReaders = 120'000;
  const ThreadId writer{7};
  LockTimeline lock;
  for (std::uint32_t reader = 1; reader <= kReaders; ++reader)
    lock.append(Time{1}, ThreadId{reader << 12}, LockVerb::obtain_shared);
  lock.append(Time{2}, writer, LockVerb::wait);
  for (std::uint32_t reader = 1; reader <= kReaders; ++reader)
    lock.append(Time{5}, ThreadId{reader << 12}, LockVerb::release_shared);
  EXPECT_EQ(lock.append(Time{6}, writer, LockVerb::obtain).anomaly, LockAnomaly::none);

  EXPECT_EQ(lock.threads().size(), kReaders + 1);
  EXPECT_EQ(lock.find(ThreadId{1 << 12})->next_blocking(EventIndex{0}),
            Segment(LockState::blocking, EventIndex{kReaders}, EventIndex{kReaders + 1}));
  EXPECT_EQ(lock.find(writer)->first_time(), Time{2});
  EXPECT_EQ(lock.find(writer)->last_time(), Time{6});
}

TEST(LockTimeline, FindsARareSegmentFarAheadInACopyOfALongHistory) {
  constexpr std::uint32_t kQuietEvents = 600'000;
  LockTimeline original;
  for (std::uint32_t event = 0; event <= kQuietEvents; ++event) {
    original.append(Time{event}, ThreadId{1}, event % 2 == 0 ? LockVerb::obtain : LockVerb::release);
  }
  LockTimeline lock = original;
  lock.append(Time{kQuietEvents}, ThreadId{2}, LockVerb::wait);
  EXPECT_EQ(lock.find(ThreadId{1})->next_blocking(EventIndex{3}),
            Segment(LockState::blocking, EventIndex{kQuietEvents + 1}));
  EXPECT_EQ(lock.ownership_at(Time{4}), (Ownership{ThreadId{1}, 1}));
  EXPECT_EQ(original.find(ThreadId{1})->next_blocking(EventIndex{0}), std::nullopt);
}

TEST(LockTimeline, FindsTheNextWaitPastABlockWhoseWaitIsOver) {
  LockTimeline lock;
  const auto wait_once_and_then_go_quiet = [&] {
    lock.append(Time{0}, ThreadId{2}, LockVerb::obtain);
    lock.append(Time{0}, ThreadId{1}, LockVerb::wait);
    lock.append(Time{0}, ThreadId{2}, LockVerb::release);
    for (int event = 0; event < 2000; ++event)
      lock.append(Time{0}, ThreadId{1}, event % 2 == 0 ? LockVerb::obtain : LockVerb::release);
  };
  wait_once_and_then_go_quiet();
  wait_once_and_then_go_quiet();
  EXPECT_EQ(lock.find(ThreadId{1})->next_waiting(EventIndex{5}).value().from(), EventIndex{2004});
}

TEST(LockTimeline, TakesATimeThatStepsBackAsStandingStill) {
  LockTimeline lock;
  lock.append(Time{10}, ThreadId{1}, LockVerb::obtain);
  lock.append(Time{4}, ThreadId{1}, LockVerb::release);
  EXPECT_EQ(lock.time_of(EventIndex{1}), Time{10});
  EXPECT_EQ(lock.figures().hold.closed, Duration{0});
}

TEST(LockTimeline, SaysWhichHoldsAreOpen) {
  LockTimeline lock;
  lock.append(Time{1}, ThreadId{1}, LockVerb::obtain_shared);
  lock.append(Time{2}, ThreadId{2}, LockVerb::wait);
  EXPECT_TRUE(lock.readers_block());
  EXPECT_EQ(lock.figures().shared_hold.open(Time{9}), Duration{8});
  EXPECT_TRUE(lock.segments_between(ThreadId{3}, Time{0}, Time{9}).empty());
}

}  // namespace
}  // namespace ringside
