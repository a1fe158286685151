#include <gtest/gtest.h>
#include <ringside/switch_reason.hpp>

namespace ringside {
namespace {

TEST(SwitchReason, KeepsItsOwnNameAndMapsToAClass) {
  EXPECT_EQ(name_of(windows_reason(30)), "WrQuantumEnd");
  EXPECT_EQ(class_of(windows_reason(32)), SwitchReason::preempted);
  EXPECT_EQ(class_of(windows_reason(2)), SwitchReason::io);
  EXPECT_EQ(name_of(windows_reason(36)), "WrRundown");
  EXPECT_EQ(name_of(freebsd_reason(3)), "SWT_TURNSTILE");
  EXPECT_EQ(class_of(freebsd_reason(10)), SwitchReason::stopped);
  EXPECT_EQ(windows_reason(37), SwitchReason::unknown);
  EXPECT_EQ(freebsd_reason(13), SwitchReason::unknown);
}

TEST(SwitchReason, IsFoundByItsNameInAnyCase) {
  for (std::uint32_t code = 0; code < 37; ++code)
    EXPECT_EQ(reason_named(name_of(windows_reason(code))), windows_reason(code));
  EXPECT_EQ(reason_named("swt_idle"), freebsd_reason(8));
  EXPECT_EQ(reason_named("nap"), std::nullopt);
}

}  // namespace
}  // namespace ringside
