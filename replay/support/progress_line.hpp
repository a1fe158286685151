#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "support/progress.hpp"

namespace ringside::support {

/// Shows progress on standard error when that is a terminal and the work turns out long. It wipes its line at the end.
class ProgressLine {
 public:
  enum class Where : std::uint8_t {
    terminal,
    also_in_logs,  ///< With no terminal, it writes a line after 10 s, and then after ever longer pauses.
  };

  explicit ProgressLine(Where where = Where::terminal);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { wipe(); }

  [[nodiscard]] Progress callback();
  /// Whether show() would write now.
  [[nodiscard]] bool is_due() const { return Clock::now() >= next_update_; }
  void show(std::string_view text);
  void wipe() noexcept;

 private:
  using Clock = std::chrono::steady_clock;
  bool writes_lines_;
  std::chrono::milliseconds pause_;
  Clock::time_point next_update_ = Clock::now() + pause_;
  bool visible_ = false;
};

}  // namespace ringside::support
