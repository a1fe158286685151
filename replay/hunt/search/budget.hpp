// How long a hunt may go on: by the clock, and until Ctrl-C or SIGTERM.
#pragma once

#include <chrono>
#include <optional>

namespace ringside::hunt {

/// While one lives, the first SIGINT, SIGTERM or SIGHUP ends every budget and not the process.
class InterruptionCatcher {
 public:
  InterruptionCatcher();
  InterruptionCatcher(const InterruptionCatcher&) = delete;
  InterruptionCatcher& operator=(const InterruptionCatcher&) = delete;
  ~InterruptionCatcher();
};

class Budget {
 public:
  /// Each ends a little after the one before, so that a failure which was found at the last moment can still be told.
  enum class Phase : std::uint8_t { search, shrinking, last_runs };

  Budget(std::optional<double> search_seconds, bool limits_later_phases)
      : search_seconds_(search_seconds), limits_later_phases_(limits_later_phases) {}

  /// The same, but that shrinking ends this long from now at the latest.
  [[nodiscard]] Budget shrinking_for(double seconds) const;
  [[nodiscard]] bool is_over(Phase phase) const noexcept;
  /// For the search. Empty if there is no limit.
  [[nodiscard]] std::optional<double> seconds_left() const noexcept;
  /// The signal that has come, or 0.
  [[nodiscard]] static int interruption() noexcept;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<double> search_seconds_;
  bool limits_later_phases_;
  std::chrono::steady_clock::time_point end_of_shrinking_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace ringside::hunt
