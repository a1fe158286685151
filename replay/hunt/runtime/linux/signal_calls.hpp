// The rows for sending signals, waiting for them, and their handlers, masks and stacks.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

long change_signal_action(Call& call);
long change_mask(Call& call);
long change_signal_stack(Call& call);
long list_pending_signals(Call& call);
long end_signal_handler(Call& call);
long send_signal(Call& call);
long await_signal(Call& call);
long await_handler(Call& call);

/// The signal mask that a call such as ppoll installs while it waits.
class TemporaryMask {
 public:
  /// With a null mask it does nothing.
  TemporaryMask(const SignalBits* mask, std::size_t bytes) noexcept;

  /// The error for invalid arguments, or 0.
  [[nodiscard]] long error() const noexcept { return error_; }
  /// Runs the handlers that interrupted the call. Returns the call's result.
  long finish(long result) const;

 private:
  long error_ = 0;
  std::optional<SignalBits> hidden_before_;
};

}  // namespace ringside::hunt
