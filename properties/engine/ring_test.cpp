#include <type_traits>
#include <vector>

#include <gtest/gtest.h>
#include <ringside/ring.hpp>

namespace ringside {
namespace {

std::vector<Sample> visited(const Ring& ring) {
  std::vector<Sample> samples;
  ring.visit([&](const Sample& sample, std::uint64_t) { samples.push_back(sample); });
  return samples;
}

template <typename Handle>
concept Publishable = requires(Handle&& handle) { std::forward<Handle>(handle).publish(Sample{}); };

static_assert(!std::is_copy_constructible_v<Ring::Claim> && std::is_nothrow_move_constructible_v<Ring::Claim>);
static_assert(Publishable<Ring::Claim> && !Publishable<Ring::Claim&>, "publishing gives the claim up");

// NOLINTBEGIN(bugprone-use-after-move): a spent handle is what these test.
TEST(Ring, AClaimCannotBePublishedTwice) {
  Ring ring(1);
  Ring::Claim claim = ring.claim();
  EXPECT_TRUE(std::move(claim).publish({"old"}));
  EXPECT_TRUE(ring.claim().publish({"new"}));
  EXPECT_FALSE(std::move(claim).publish({"old again"}));
  EXPECT_EQ(visited(ring), std::vector<Sample>{{"new"}});
}

TEST(Ring, AReservationIsClaimedOnce) {
  Ring ring(2);
  Ring::Reservation reservation = ring.reserve();
  EXPECT_EQ(reservation.position(), 0U);
  EXPECT_TRUE(std::move(reservation).claim().publish({"first"}));
  EXPECT_FALSE(std::move(reservation).claim());
  EXPECT_EQ(ring.counters(), (RingCounters{1, 0, 1}));
}
// NOLINTEND(bugprone-use-after-move)

TEST(Ring, AnAbandonedClaimFreesItsSlotAndKeepsTheOldSample) {
  Ring ring(1);
  ring.claim().publish({"kept"});
  {
    Ring::Claim claim = ring.claim();
    const Ring::Claim moved = std::move(claim);
    EXPECT_TRUE(visited(ring).empty());
  }
  EXPECT_EQ(visited(ring), std::vector<Sample>{{"kept"}});
  EXPECT_EQ(ring.counters(), (RingCounters{2, 1, 1}));
  EXPECT_TRUE(ring.claim().publish({"next"}));
}

TEST(Ring, ASampleWithANullNameIsVisited) {
  Ring ring(2);
  const Sample nameless{{}, Ticks{1}, Ticks{2}, ThreadId{3}};
  ring.claim().publish(nameless);
  EXPECT_EQ(visited(ring), std::vector<Sample>{nameless});
}

TEST(Ring, ARefusalSaysWhy) {
  Ring ring(1);
  Ring::Reservation stalled = ring.reserve();
  Ring::Claim owner = ring.claim();
  EXPECT_EQ(ring.claim().refusal(), Refusal::busy);
  EXPECT_EQ(ring.visit([](const Sample&, std::uint64_t) {}).busy, 1U);
  std::move(owner).publish({});
  EXPECT_EQ(std::move(stalled).claim().refusal(), Refusal::lapped);

  Ring worn(2, kLastRingPosition);
  EXPECT_EQ(worn.claim().refusal(), Refusal::none);
  EXPECT_EQ(worn.claim().refusal(), Refusal::exhausted);
  for (const std::uint64_t capacity : {std::uint64_t{0}, std::uint64_t{3}, std::uint64_t{1} << 62}) {
    EXPECT_EQ(Ring(capacity).claim().refusal(), Refusal::inert) << capacity;
  }
}

}  // namespace
}  // namespace ringside
