#pragma once

#include <atomic>

namespace ringside::detail {

/// Tells a capture's streaming thread to finish. Its last collection then finds every event from before the stop.
class StopFlag {
 public:
  // Release: pairs with is_raised().
  void raise() noexcept { raised_.store(true, std::memory_order_release); }
  // Acquire: pairs with raise().
  [[nodiscard]] bool is_raised() const noexcept { return raised_.load(std::memory_order_acquire); }

 private:
  std::atomic<bool> raised_{false};
};

}  // namespace ringside::detail
