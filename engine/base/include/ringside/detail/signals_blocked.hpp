#pragma once

#if !defined(_WIN32)
#include <pthread.h>

#include <csignal>
#endif

namespace ringside::detail {

/// Calls `start`, which starts an engine thread, with all signals blocked. The new thread inherits that mask, so it
/// never receives a signal that the program is waiting for.
template <typename Start>
auto with_signals_blocked(Start start) {
#if !defined(_WIN32)
  struct Mask {
    Mask() noexcept {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~Mask() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  };
  const Mask mask;
#endif
  return start();
}

}  // namespace ringside::detail
