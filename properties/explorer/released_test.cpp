// A schedule from an earlier release must still replay, though it has no steps for operations modelled since then.
#include "explorer/released_body.hpp"
#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

TEST(ReleasedSchedules, OneOfVersion1ReplaysWaitsLocksAndWideAtomics) {
  const ExploreResult result =
      explore([] { ReleasedBody().run(); }, {.replay = RINGSIDE_SOURCE_DIR "/fixtures/schedules/waits-1.schedule"});
  EXPECT_EQ(result.verdict(), Verdict::assertion) << result;
  EXPECT_THAT(text_of(result), testing::HasSubstr("it never waits"));
}

}  // namespace
}  // namespace ringside::scenarios
