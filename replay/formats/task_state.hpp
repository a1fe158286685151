#pragma once

#include <cstdint>
#include <string_view>

#include <ringside/switch_reason.hpp>

namespace ringside::formats {

/// From the kernel's mask. The bits from 0x40 up changed meaning in Linux 4.14, where 0x40 went from "dead" to
/// "parked"; the other values that occur do not collide.
SwitchReason linux_reason(std::uint64_t mask, bool is_recent_kernel);
/// From letters such as `R+` and `D
/// K`, or from a mask. Text traces do not give the kernel's version, so 0x40 is read as "dead", which is far commoner
/// than "parked".
SwitchReason linux_reason(std::string_view state);

}  // namespace ringside::formats
