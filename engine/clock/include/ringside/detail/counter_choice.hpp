// Whether timestamps come from the processor's counter or from the monotonic clock.
//
// CPUID says only that the TSC ticks at a constant rate. Whether it agrees between CPUs is known to Linux, which tests
// it at boot and watches it afterwards. So the TSC is used where the kernel keeps time with it.
//
// A virtual machine may prefer kvm-clock or Hyper-V's TSC page, both computed from the TSC, even though its TSC is
// sound. The list of available clocksources shows whether it is: the kernel removes an unstable TSC from that list.
#pragma once

#include <string_view>

namespace ringside::detail {

struct TscEvidence {
  bool is_invariant = false;  ///< According to CPUID.
  /// The contents of the kernel's files of these names. Empty when they cannot be read.
  std::string_view current_clocksource;
  std::string_view available_clocksource;
};

[[nodiscard]] bool is_tsc_reliable(const TscEvidence& evidence) noexcept;

/// Whether machine_clock() is read_counter(). Decided once, so that all timestamps of a process have one unit.
[[nodiscard]] bool uses_counter() noexcept;

}  // namespace ringside::detail
