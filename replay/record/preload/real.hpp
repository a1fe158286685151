// The C library's own functions, which the hooks of the same names stand in front of.
#pragma once

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>

namespace ringside::preload {

/// Plain dlsym gives the default version. Asking for the old condition variables by version hangs real programs.
template <typename Function>
Function* find_next(std::atomic<void*>& cache, const char* name) noexcept {
  void* address = cache.load(std::memory_order_relaxed);
  if (address == nullptr) [[unlikely]] {
    cache.store(address = dlsym(RTLD_NEXT, name), std::memory_order_relaxed);
  }
  return reinterpret_cast<Function*>(address);
}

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

}  // namespace ringside::preload

#define RINGSIDE_REAL(name)                                              \
  ([]() noexcept {                                                       \
    static constinit std::atomic<void*> cache{nullptr};                  \
    return ::ringside::preload::find_next<decltype(name)>(cache, #name); \
  }())

#define RINGSIDE_HOOK extern "C" [[gnu::visibility("default")]]
