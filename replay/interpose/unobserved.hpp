#pragma once

#include <pthread.h>

#include <cerrno>

namespace ringside::interpose {

/// Guards system calls made inside a hook: it preserves errno and disables cancellation.
class Unobserved {
 public:
  Unobserved() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;
  ~Unobserved() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = error_;
  }

 private:
  int error_ = errno;
  int cancel_state_ = 0;
};

}  // namespace ringside::interpose
