#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <optional>

namespace ringside::hunt {

/// Not SIGSYS. A signal is pending only once, so a trap at the same moment would be lost. A fault merely comes again.
inline constexpr int kWatchdogSignal = SIGSEGV;

/// The server's watch over the thread that has the baton, and the one that it has asked. Either may die or stop, and
/// the first may also take no more steps.
class Watchdog {
 public:
  /// Returns whether the run has moved since the last look, which was this long ago.
  bool look(std::chrono::microseconds interval) noexcept;

 private:
  void watch_silence(std::chrono::microseconds interval) noexcept;

  std::uint64_t progress_ = ~std::uint64_t{0};
  std::chrono::microseconds time_asleep_{};
  std::optional<std::chrono::milliseconds> first_cpu_time_;  ///< The thread's, when it was first found silent.
};

}  // namespace ringside::hunt
