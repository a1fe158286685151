// How long a hunt may go on: by the clock, and until Ctrl-C or SIGTERM.
#pragma once

#include <chrono>
#include <optional>

namespace ringside::hunt {

/// While this object exists, the first SIGINT, SIGTERM or SIGHUP ends every budget instead of the process.
class InterruptionCatcher {
 public:
  InterruptionCatcher();
  InterruptionCatcher(const InterruptionCatcher&) = delete;
  InterruptionCatcher& operator=(const InterruptionCatcher&) = delete;
  ~InterruptionCatcher();
};

class Budget {
 public:
  /// Each phase ends a little after the one before, so that a failure found at the last moment can still be reported.
  enum class Phase : std::uint8_t { search, shrinking, last_runs };

  Budget(std::optional<double> search_seconds, bool limits_later_phases)
      : search_seconds_(search_seconds), limits_later_phases_(limits_later_phases) {}

  /// A copy of this budget in which shrinking ends at most `seconds` from now.
  [[nodiscard]] Budget shrinking_for(double seconds) const;
  [[nodiscard]] bool is_over(Phase phase) const noexcept;
  /// The time left for the search phase. Empty if there is no limit.
  [[nodiscard]] std::optional<double> seconds_left() const noexcept;
  /// The signal that interrupted the hunt, or 0.
  [[nodiscard]] static int interruption() noexcept;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<double> search_seconds_;
  bool limits_later_phases_;
  std::chrono::steady_clock::time_point end_of_shrinking_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace ringside::hunt
