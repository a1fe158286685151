#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace ringside::hunt {

/// In the server, watches the thread that has the baton, and any thread that it waits on for an answer. Either thread
/// may die or stop, and the baton's holder may also stop taking steps.
class Watchdog {
 public:
  /// Returns whether the run has made progress since the last look, which was `interval` ago.
  bool look(std::chrono::microseconds interval) noexcept;

 private:
  void watch_silence(std::chrono::microseconds interval) noexcept;

  std::uint64_t progress_ = ~std::uint64_t{0};
  std::chrono::microseconds time_asleep_{};
  /// The thread's CPU time when it was first found to take no steps.
  std::optional<std::chrono::milliseconds> first_cpu_time_;
};

}  // namespace ringside::hunt
