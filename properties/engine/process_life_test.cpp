#include <gmock/gmock.h>

#include "replay/workspace.hpp"

namespace ringside {
namespace {

using ProfiledProcess = Workspace;

TEST_F(ProfiledProcess, AForkedChildCanCaptureAndExitWhateverOtherThreadsWereDoing) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer's own allocator stays locked in a child that is forked beside other threads";
#endif
  EXPECT_EQ(run("ringside-profiled-subject fork").out, "0\n");
}

TEST_F(ProfiledProcess, EndsWithItsLastThreadAndNoSooner) {
  const Outcome outcome =
      run("timeout -s KILL 20 ringside-profiled-subject leave && ringside replay --fail-on any left.ringside");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("^the last thread ran\n(.*\n)* +last +1 "));
}

TEST_F(ProfiledProcess, EndsWithNoDescriptorToSpareAndTakesSignalsMeanwhile) {
  EXPECT_EQ(run("timeout -s KILL 20 ringside-profiled-subject signal; echo $?").out,
            std::to_string(128 + SIGTERM) + '\n');
}

TEST_F(ProfiledProcess, NamesMaxThreadsWhenThatIsWhyEventsAreDropped) {
  EXPECT_THAT(run("ringside-profiled-subject crowd && ringside replay crowd.ringside").out,
              testing::HasSubstr("max_threads (0)"));
}

}  // namespace
}  // namespace ringside
