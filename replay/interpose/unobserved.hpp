#pragma once

#include <pthread.h>

#include <cerrno>

namespace ringside::interpose {

/// For work that makes system calls inside a hook: the program must see neither their errno nor a cancellation.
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
