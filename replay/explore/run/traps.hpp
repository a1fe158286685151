#pragma once

#include <csignal>
#include <ctime>

#include <optional>
#include <vector>

namespace ringside::explorer {

/// While it lives, a crash, an escaped exception or a thread that never comes back fails the execution and not the
/// process. Signals and exceptions outside a body go to the previous handlers.
class Traps {
 public:
  /// The watchdog is for searches; under a debugger it would go off at every pause.
  explicit Traps(bool with_watchdog);
  Traps(const Traps&) = delete;
  Traps& operator=(const Traps&) = delete;
  ~Traps();

  /// A forked process inherits the handlers, but needs this for the watchdog's timer.
  static std::optional<timer_t> start_watchdog();

 private:
  std::vector<char> signal_stack_;
  stack_t previous_stack_{};
  std::optional<timer_t> watchdog_;
};

}  // namespace ringside::explorer
