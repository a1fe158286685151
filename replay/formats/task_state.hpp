#pragma once

#include <cstdint>
#include <string_view>

#include <ringside/switch_reason.hpp>

namespace ringside::formats {

/// From the kernel's mask. The bits from 0x40 up changed meaning in Linux 4.14, where 0x40 went from "dead" to
/// "parked"; the other values that occur do not collide.
SwitchReason linux_reason(std::uint64_t mask, bool is_recent_kernel);
/// From letters such as `R+` and `D|K`, or a mask. Text does not say which kernel wrote it, and parking is far rarer.
SwitchReason linux_reason(std::string_view state);

}  // namespace ringside::formats
