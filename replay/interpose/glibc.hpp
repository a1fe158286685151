// glibc's layouts. A statically initialised lock is made without any call, so only its bytes tell what kind it is.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>

#include <csignal>
#include <cstdint>

namespace ringside::interpose {

/// The bits of a mutex's `__kind`.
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

inline int futex_word_of(const pthread_mutex_t* mutex) noexcept {
  return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_ACQUIRE);  // Pairs with the kernel, when the owner has died.
}
inline bool has_sleepers(const pthread_mutex_t* mutex) noexcept {
  const int word = futex_word_of(mutex);
  return word == 2 || (word & FUTEX_WAITERS) != 0;
}
/// The field that holds the owner's thread id.
inline const int* owner_field_of(const pthread_mutex_t* mutex) noexcept { return &mutex->__data.__owner; }
inline std::uint32_t owner_of(const pthread_mutex_t* mutex) noexcept {
  return static_cast<std::uint32_t>(__atomic_load_n(owner_field_of(mutex), __ATOMIC_RELAXED));
}

/// Whether glibc would refuse to let this thread unlock the mutex.
inline bool refuses_unlock_by(const pthread_mutex_t* mutex, std::uint32_t thread) noexcept {
  if ((mutex->__data.__kind & (MutexBits::kRobust | MutexBits::kInheritsPriority)) != 0) [[unlikely]]
    return static_cast<std::uint32_t>(futex_word_of(mutex) & FUTEX_TID_MASK) != thread;
  return (is_recursive(mutex) || type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK) && owner_of(mutex) != thread;
}

/// One of the two words that only a robust mutex uses.
inline void* spare_word_of(pthread_mutex_t* mutex, bool is_second) noexcept {
  return is_second ? static_cast<void*>(&mutex->__data.__list.__next)
                   : static_cast<void*>(&mutex->__data.__list.__prev);
}
inline void* spare_word_of(pthread_rwlock_t* lock) noexcept { return &lock->__data.__pad2; }

inline bool prefers_writers(const pthread_rwlock_t* lock) noexcept {
  return lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}
inline bool is_process_shared(const pthread_rwlock_t* lock) noexcept { return lock->__data.__shared != 0; }
/// The writer's id, or 0.
inline const int* owner_field_of(const pthread_rwlock_t* lock) noexcept { return &lock->__data.__cur_writer; }

// A condition variable keeps its attributes in the low bits of its count of waiters.
inline bool is_process_shared(const pthread_cond_t* condition) noexcept {
  return (__atomic_load_n(&condition->__data.__wrefs, __ATOMIC_RELAXED) & 1) != 0;
}
inline clockid_t clock_of(const pthread_cond_t* condition) noexcept {
  return (__atomic_load_n(&condition->__data.__wrefs, __ATOMIC_RELAXED) & 2) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

/// The flag follows the semaphore's 64-bit count.
inline bool is_process_shared(const sem_t* semaphore) noexcept {
  return reinterpret_cast<const int*>(semaphore)[2] != 0;
}

struct Barrier {
  unsigned arrivals;
  unsigned round;
  unsigned count;
  int is_shared;
  unsigned departures;
  unsigned spare[2];
};
static_assert(sizeof(Barrier) <= sizeof(pthread_barrier_t));
inline bool is_process_shared(const pthread_barrier_t* barrier) noexcept {
  return reinterpret_cast<const Barrier*>(barrier)->is_shared != 0;
}

// The bits of a pthread_once_t.
inline constexpr int kOnceRunning = 1;
inline constexpr int kOnceDone = 2;

inline constexpr int kCancellationSignal = __SIGRTMIN;
/// glibc reserves two signals: one for cancellation, and one to apply setuid and similar calls to every thread.
inline bool is_signal_of_glibc(int signal) noexcept {
  return signal == kCancellationSignal || signal == __SIGRTMIN + 1;
}

}  // namespace ringside::interpose
