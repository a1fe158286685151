// Which lock or condition an address is.
//
// std::mutex is never passed to pthread_mutex_init or _destroy, so only its own bytes can tell that an address has been
// reused. A mutex or rwlock that is private to its process has a word that glibc zeroes and never reads, and its number
// is kept there. The others are always initialised or destroyed by a call, and are kept in a table.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "record/preload/thread_log.hpp"

namespace ringside::preload {

struct Object {
  explicit Object(pthread_mutex_t* mutex) noexcept;
  explicit Object(pthread_rwlock_t* rwlock) noexcept;
  explicit Object(const pthread_spinlock_t* spin_lock) noexcept;
  /// A condition variable or a semaphore.
  explicit Object(const void* condition) noexcept : address(condition) {}

  /// Zero when it has not been seen.
  [[nodiscard]] std::uint32_t known_number(const ThreadLog& log) const noexcept;
  /// Defines it, as made at this site, when it is new. Zero when there is no room for more.
  [[nodiscard]] std::uint32_t number(ThreadLog& log, std::uint32_t site) const noexcept;
  void forget() const noexcept;

  /// A processor may read its counter early, so an obtain is stamped later than the last release that is noted here.
  [[nodiscard]] Ticks last_release(std::uint32_t number) const noexcept;
  void note_release(std::uint32_t number, Ticks stamp) const noexcept;

  const void* address;
  std::uint8_t traits = 0;                    ///< Zero for a condition.
  std::atomic<std::uint64_t>* tag = nullptr;  ///< The spare word.
  std::atomic<Ticks>* own_release = nullptr;  ///< A mutex has a second.
};

}  // namespace ringside::preload
