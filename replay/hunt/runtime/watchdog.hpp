#pragma once

#include <cstdint>

namespace ringside::hunt {

/// The server's watch over the thread that has the baton, which may die with it, or stop taking steps.
class Watchdog {
 public:
  /// Called every millisecond or so.
  void look() noexcept;

 private:
  std::uint64_t heartbeat_ = ~std::uint64_t{0};
  std::uint32_t looks_asleep_ = 0;
  std::int64_t first_cpu_ms_ = -1;  ///< The thread's CPU time when it was first found silent.
};

}  // namespace ringside::hunt
