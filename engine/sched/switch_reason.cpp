#include <ringside/switch_reason.hpp>

#include <algorithm>
#include <array>
#include <cctype>

#include <ringside/types.hpp>

namespace ringside {
namespace {

using enum SwitchReason;

struct ReasonRow {
  std::string_view name;
  SwitchReason reason_class;
};

constexpr std::uint32_t kFirstWindows = kSwitchClasses.size();
constexpr std::uint32_t kWindowsCount = 37;
constexpr std::uint32_t kFirstFreeBsd = kFirstWindows + kWindowsCount;
constexpr std::uint32_t kFreeBsdCount = 13;

constexpr std::array<ReasonRow, kFirstFreeBsd + kFreeBsdCount> kReasons{{
    {"preempted", preempted},
    {"sleep", sleep},
    {"io", io},
    {"stopped", stopped},
    {"exited", exited},
    {"unknown", unknown},
    // Windows, in the order of KWAIT_REASON.
    {"Executive", sleep},
    {"FreePage", io},
    {"PageIn", io},
    {"PoolAllocation", sleep},
    {"DelayExecution", sleep},
    {"Suspended", stopped},
    {"UserRequest", sleep},
    {"WrExecutive", sleep},
    {"WrFreePage", io},
    {"WrPageIn", io},
    {"WrPoolAllocation", sleep},
    {"WrDelayExecution", sleep},
    {"WrSuspended", stopped},
    {"WrUserRequest", sleep},
    {"WrEventPair", sleep},
    {"WrQueue", sleep},
    {"WrLpcReceive", sleep},
    {"WrLpcReply", sleep},
    {"WrVirtualMemory", io},
    {"WrPageOut", io},
    {"WrRendezvous", sleep},
    {"WrKeyedEvent", sleep},
    {"WrTerminated", exited},
    {"WrProcessInSwap", io},
    {"WrCpuRateControl", preempted},
    {"WrCalloutStack", sleep},
    {"WrKernel", sleep},
    {"WrResource", sleep},
    {"WrPushLock", sleep},
    {"WrMutex", sleep},
    {"WrQuantumEnd", preempted},
    {"WrDispatchInt", preempted},
    {"WrPreempted", preempted},
    {"WrYieldExecution", preempted},
    {"WrFastMutex", sleep},
    {"WrGuardedMutex", sleep},
    {"WrRundown", sleep},
    // FreeBSD, in the order of the switch types up to release 13.
    {"SWT_NONE", unknown},
    {"SWT_PREEMPT", preempted},
    {"SWT_OWEPREEMPT", preempted},
    {"SWT_TURNSTILE", sleep},
    {"SWT_SLEEPQ", sleep},
    {"SWT_SLEEPQTIMO", sleep},
    {"SWT_RELINQUISH", preempted},
    {"SWT_NEEDRESCHED", preempted},
    {"SWT_IDLE", preempted},
    {"SWT_IWAIT", sleep},
    {"SWT_SUSPEND", stopped},
    {"SWT_REMOTEPREEMPT", preempted},
    {"SWT_REMOTEWAKEIDLE", preempted},
}};

const ReasonRow& row_of(SwitchReason reason) noexcept {
  return kReasons[raw(raw(reason) < kReasons.size() ? reason : unknown)];
}

}  // namespace

SwitchReason windows_reason(std::uint32_t code) noexcept {
  return code < kWindowsCount ? static_cast<SwitchReason>(kFirstWindows + code) : unknown;
}

SwitchReason freebsd_reason(std::uint32_t code) noexcept {
  return code < kFreeBsdCount ? static_cast<SwitchReason>(kFirstFreeBsd + code) : unknown;
}

SwitchReason class_of(SwitchReason reason) noexcept { return row_of(reason).reason_class; }

std::string_view name_of(SwitchReason reason) noexcept { return row_of(reason).name; }

std::optional<SwitchReason> reason_named(std::string_view name) noexcept {
  const auto same_letter = [](unsigned char left, unsigned char right) {
    return std::tolower(left) == std::tolower(right);
  };
  for (std::size_t index = 0; index < kReasons.size(); ++index) {
    if (std::ranges::equal(kReasons[index].name, name, same_letter)) return static_cast<SwitchReason>(index);
  }
  return std::nullopt;
}

}  // namespace ringside
