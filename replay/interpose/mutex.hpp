// What kind a pthread mutex is. A static initialiser makes one with no call, so only its bytes can tell.
#pragma once

#include <pthread.h>

namespace ringside::interpose {

/// glibc's bits in `__kind`.
struct MutexBits {
  static constexpr int kType = 3;
  static constexpr int kRobust = 16;
  static constexpr int kInheritsPriority = 32;
  static constexpr int kProcessShared = 128;
};

/// PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE and so on.
inline int type_of(const pthread_mutex_t* mutex) noexcept { return mutex->__data.__kind & MutexBits::kType; }
inline bool is_recursive(const pthread_mutex_t* mutex) noexcept { return type_of(mutex) == PTHREAD_MUTEX_RECURSIVE; }
inline bool is_robust(const pthread_mutex_t* mutex) noexcept {
  return (mutex->__data.__kind & MutexBits::kRobust) != 0;
}
/// glibc marks every robust mutex as shared too.
inline bool is_process_shared(const pthread_mutex_t* mutex) noexcept {
  return (mutex->__data.__kind & MutexBits::kProcessShared) != 0;
}

/// Whether only the thread in `__owner` may unlock it.
inline bool checks_owner(const pthread_mutex_t* mutex) noexcept {
  return !is_robust(mutex) && (is_recursive(mutex) || type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK);
}

}  // namespace ringside::interpose
