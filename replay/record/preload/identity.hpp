// Maps addresses to the numbers of locks and conditions.
//
// std::mutex never calls pthread_mutex_init or _destroy, so only its own bytes can show that an address has been
// reused. A process-private mutex or rwlock has a spare word that glibc zeroes and never reads, so its number is kept
// there. Every other object is initialised or destroyed by a call, and its number is kept in a table.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "interpose/glibc.hpp"
#include "record/preload/call_site.hpp"

namespace ringside::preload {

/// The table's entry for an address. Null when there is none and `may_add` is false, or when the table is full.
std::atomic<std::uint32_t>* table_entry(const void* address, bool may_add) noexcept;

struct Object {
  using LockTraits = detail::LockTraits;
  static constexpr std::uint8_t kPlainLock = LockTraits::kDeclared | LockTraits::kNonRecursive;

  explicit Object(pthread_mutex_t* mutex) noexcept;
  explicit Object(pthread_rwlock_t* rwlock) noexcept;
  explicit Object(const pthread_spinlock_t* spin_lock) noexcept;
  /// A condition variable, a semaphore or, with LockTraits::kFutex, a futex.
  explicit Object(const void* condition, std::uint8_t own_traits = 0) noexcept
      : address(condition), traits(own_traits) {}

  /// Zero if the object has not been seen before.
  [[nodiscard]] std::uint32_t known_number(const ThreadLog& log) const noexcept;
  /// Defines the object if it is new, with `caller` as its origin. Returns zero when the table is full.
  [[nodiscard]] std::uint32_t number(ThreadLog& log, Caller caller) const noexcept {
    const std::uint32_t known = known_number(log);
    return known != 0 ? known : add(log, caller);
  }
  /// Only a lock can be given a name.
  std::uint32_t add(ThreadLog& log, Caller caller, std::string_view name = {}) const noexcept;
  void forget() const noexcept;

  /// A processor may read its counter early, so an obtain is stamped later than the last release that is noted here.
  [[nodiscard]] Ticks last_release(std::uint32_t number) const noexcept {
    return (own_release != nullptr ? *own_release : shared_release(number)).load(std::memory_order_relaxed);
  }
  void note_release(std::uint32_t number, Ticks stamp) const noexcept {
    if (own_release != nullptr) return own_release->store(stamp, std::memory_order_relaxed);
    std::atomic<Ticks>& shared = shared_release(number);
    Ticks latest = shared.load(std::memory_order_relaxed);
    while (latest < stamp && !shared.compare_exchange_weak(latest, stamp, std::memory_order_relaxed)) continue;
  }

  const void* address;
  std::uint8_t traits = 0;                    ///< A lock has kDeclared, and a condition does not.
  std::atomic<std::uint64_t>* tag = nullptr;  ///< The spare word that holds its number.
  std::atomic<Ticks>* own_release = nullptr;  ///< A mutex's second spare word, for its last release's stamp.

 private:
  static std::atomic<Ticks>& shared_release(std::uint32_t number) noexcept;

  // A lock's number is stored with a hash of its address, process and recording. So a copy of the lock's bytes, or the
  // same lock in a forked child or a later run, does not match and gets a new number.
  [[nodiscard]] std::uint64_t seal(const ThreadLog& log) const noexcept {
    return (reinterpret_cast<std::uintptr_t>(address) * 0x9E37'79B9'7F4A'7C15 >> 32 ^ log.epoch()) << 32;
  }
};

inline Object::Object(pthread_mutex_t* mutex) noexcept : address(mutex), traits(kPlainLock) {
  if (interpose::is_recursive(mutex)) traits = LockTraits::kDeclared;
  // Inheriting a robust mutex from a dead owner must not be reported as an overlap.
  if (interpose::is_robust(mutex)) traits |= LockTraits::kLateRelease;
  // Another process would misread what is kept in the spare words.
  if (interpose::is_process_shared(mutex)) return;
  tag = reinterpret_cast<std::atomic<std::uint64_t>*>(interpose::spare_word_of(mutex, false));
  own_release = reinterpret_cast<std::atomic<Ticks>*>(interpose::spare_word_of(mutex, true));
}

inline std::uint32_t Object::known_number(const ThreadLog& log) const noexcept {
  if (tag != nullptr) {
    const std::uint64_t unsealed = tag->load(std::memory_order_relaxed) ^ seal(log);
    return unsealed >> 32 == 0 ? static_cast<std::uint32_t>(unsealed) : 0;
  }
  const std::atomic<std::uint32_t>* const entry = table_entry(address, false);
  return entry == nullptr ? 0 : entry->load(std::memory_order_relaxed);
}

}  // namespace ringside::preload
