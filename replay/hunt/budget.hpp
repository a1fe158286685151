// How long a hunt may go on: by the clock, and until Ctrl-C or SIGTERM.
#pragma once

#include <chrono>
#include <optional>

namespace ringside::hunt {

class Budget {
 public:
  /// Each ends a little after the one before, so that a failure which was found at the last moment can still be told.
  enum class Phase : std::uint8_t { search, shrinking, last_runs };

  /// While one lives, the first SIGINT, SIGTERM or SIGHUP ends its phases and not the process.
  Budget(std::optional<double> search_seconds, bool limits_later_phases);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  [[nodiscard]] bool is_over(Phase phase) const noexcept;
  /// The signal that has come, or 0.
  [[nodiscard]] static int interruption() noexcept;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<double> search_seconds_;
  bool limits_later_phases_;
};

}  // namespace ringside::hunt
