#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ringside {

/// Why a thread left its CPU. The named values are Linux's reasons, and also serve as classes. The reasons of Windows
/// and FreeBSD are numbered after them; each has its own name and belongs to one class.
enum class SwitchReason : std::uint8_t { preempted, sleep, io, stopped, exited, unknown };
inline constexpr std::array kSwitchClasses{SwitchReason::preempted, SwitchReason::sleep,  SwitchReason::io,
                                           SwitchReason::stopped,   SwitchReason::exited, SwitchReason::unknown};

/// From a KWAIT_REASON, 0 to 36, or from an SWT_ switch type, 0 to 12. Any other value is `unknown`.
SwitchReason windows_reason(std::uint32_t code) noexcept;
SwitchReason freebsd_reason(std::uint32_t code) noexcept;

SwitchReason class_of(SwitchReason reason) noexcept;
/// Such as "sleep", "WrQuantumEnd" or "SWT_TURNSTILE".
std::string_view name_of(SwitchReason reason) noexcept;
/// In any letter case.
std::optional<SwitchReason> reason_named(std::string_view name) noexcept;

}  // namespace ringside
