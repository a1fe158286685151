#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string_view>
#include <type_traits>

#include <ringside/detail/lock_tracer.hpp>

namespace ringside {

class SpinLock;

namespace detail {

template <typename Mutex>
concept SharedMutex = requires(Mutex& mutex) { mutex.lock_shared(); };
template <typename Mutex>
concept TimedMutex = requires(Mutex& mutex) { mutex.try_lock_for(std::chrono::seconds()); };

template <typename Mutex, typename... Known>
inline constexpr bool kIsOneOf = (std::same_as<Mutex, Known> || ...);

template <typename Mutex>
inline constexpr bool kIsStandard = kIsOneOf<Mutex, std::mutex, std::timed_mutex, std::recursive_mutex,
                                             std::recursive_timed_mutex, std::shared_mutex, std::shared_timed_mutex>;

/// A lock of unknown type may be recursive, so a wait by its own owner is never reported as a deadlock.
template <typename Mutex>
inline constexpr std::uint8_t kTraitsOf =
    LockTraits::kDeclared | (SharedMutex<Mutex> ? LockTraits::kShared : 0) |
    (kIsOneOf<Mutex, std::mutex, std::timed_mutex, std::shared_mutex, std::shared_timed_mutex, SpinLock>
         ? LockTraits::kNonRecursive
         : 0);

}  // namespace detail

// The traced and untraced Lockable differ in size. Separate inline namespaces make a program that mixes them across an
// interface fail to link.
#ifdef RINGSIDE_DISABLE
#define RINGSIDE_DETAIL_VARIANT untraced
#define RINGSIDE_DETAIL_TRACER NoLockTracer
#else
#define RINGSIDE_DETAIL_VARIANT traced
#define RINGSIDE_DETAIL_TRACER LockTracer
#endif

inline namespace RINGSIDE_DETAIL_VARIANT {

/// A drop-in for a standard mutex, or for any lock with the same member functions, that records its waits and holds.
/// Wait on it with std::condition_variable_any.
template <typename Mutex>
class Lockable {
 public:
  constexpr Lockable() : tracer_("lock", detail::kTraitsOf<Mutex>) {}
  /// Locks that share a name are told apart as `name`, `name#2` and so on.
  explicit constexpr Lockable(std::string_view name) : tracer_(name, detail::kTraitsOf<Mutex>) {
    if (detail::kIsStandard<Mutex> && !std::is_constant_evaluated())
      detail::RINGSIDE_DETAIL_TRACER::introduce(std::addressof(mutex_), sizeof mutex_, name);
  }

  void lock() {
    tracer_.acquire(detail::kExclusive, [&] { return mutex_.try_lock(); }, [&] { return mutex_.lock(), true; });
  }
  [[nodiscard]] bool try_lock() { return tracer_.tried(detail::kExclusive, mutex_.try_lock()); }
  template <typename Rep, typename Period>
    requires detail::TimedMutex<Mutex>
  [[nodiscard]] bool try_lock_for(const std::chrono::duration<Rep, Period>& limit) {
    return tracer_.acquire(
        detail::kExclusive, [&] { return mutex_.try_lock(); }, [&] { return mutex_.try_lock_for(limit); });
  }
  template <typename AnyClock, typename Unit>
    requires detail::TimedMutex<Mutex>
  [[nodiscard]] bool try_lock_until(const std::chrono::time_point<AnyClock, Unit>& limit) {
    return tracer_.acquire(
        detail::kExclusive, [&] { return mutex_.try_lock(); }, [&] { return mutex_.try_lock_until(limit); });
  }
  void unlock() {
    tracer_.release();
    mutex_.unlock();
  }

  void lock_shared()
    requires detail::SharedMutex<Mutex>
  {
    tracer_.acquire(
        detail::kShared, [&] { return mutex_.try_lock_shared(); }, [&] { return mutex_.lock_shared(), true; });
  }
  [[nodiscard]] bool try_lock_shared()
    requires detail::SharedMutex<Mutex>
  {
    return tracer_.tried(detail::kShared, mutex_.try_lock_shared());
  }
  template <typename Rep, typename Period>
    requires detail::SharedMutex<Mutex> && detail::TimedMutex<Mutex>
  [[nodiscard]] bool try_lock_shared_for(const std::chrono::duration<Rep, Period>& limit) {
    return tracer_.acquire(
        detail::kShared, [&] { return mutex_.try_lock_shared(); }, [&] { return mutex_.try_lock_shared_for(limit); });
  }
  template <typename AnyClock, typename Unit>
    requires detail::SharedMutex<Mutex> && detail::TimedMutex<Mutex>
  [[nodiscard]] bool try_lock_shared_until(const std::chrono::time_point<AnyClock, Unit>& limit) {
    return tracer_.acquire(
        detail::kShared, [&] { return mutex_.try_lock_shared(); }, [&] { return mutex_.try_lock_shared_until(limit); });
  }
  void unlock_shared()
    requires detail::SharedMutex<Mutex>
  {
    tracer_.release_shared();
    mutex_.unlock_shared();
  }

  /// Records the site at which the calling thread has just taken the lock. RINGSIDE_MARK passes the file and line.
  void mark(Name site) noexcept { tracer_.mark(site); }
  /// For the macro only.
  void mark(detail::LazyName& site) noexcept { tracer_.mark(site); }

 private:
  Mutex mutex_;
  [[no_unique_address]] detail::RINGSIDE_DETAIL_TRACER tracer_;
};

}  // namespace RINGSIDE_DETAIL_VARIANT
}  // namespace ringside
