#pragma once

#include <chrono>
#include <string_view>

#include "support/progress.hpp"

namespace ringside::support {

/// Shows progress on standard error when that is a terminal and the work turns out long. It wipes its line at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { wipe(); }

  [[nodiscard]] Progress callback();
  /// Whether show() would write now.
  [[nodiscard]] bool is_due() const { return Clock::now() >= next_update_; }
  /// For a terminal only.
  void show(std::string_view text);
  void wipe() noexcept;

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point next_update_ = Clock::now() + std::chrono::milliseconds(500);
  bool visible_ = false;
};

}  // namespace ringside::support
