// The events that the hooks have in common.
#pragma once

#include <linux/futex.h>

#include "record/preload/identity.hpp"

namespace ringside::preload {

inline Ticks after_last_release(const Object& lock, std::uint32_t number) noexcept {
  return Ticks{raw(lock.last_release(number)) + 1};
}

/// Whether the C library will refuse to unlock the mutex.
inline bool refuses_unlock(const pthread_mutex_t* mutex, const ThreadLog& log) noexcept {
  return interpose::refuses_unlock_by(mutex, log.thread());
}
inline bool refuses_unlock(const volatile void* /*lock_of_another_kind*/, const ThreadLog& /*log*/) noexcept {
  return false;
}

/// A thread woken from a condition variable relocks the mutex inside glibc, where no hook runs. Only the mutex's futex
/// word shows that waiter.
inline bool has_unseen_waiter(const pthread_mutex_t* mutex) noexcept { return interpose::has_sleepers(mutex); }
inline bool has_unseen_waiter(const volatile void* /*lock_of_another_kind*/) noexcept { return false; }

/// Whether the thread that forked this process held the mutex then, and so still holds it with no recorded obtain.
inline bool is_held_since_fork(const pthread_mutex_t* mutex) noexcept {
  const std::uint32_t owner = interpose::owner_of(mutex);
  const auto is_owner = [&](std::uint32_t id) { return id == owner; };
  return owner != 0 && std::ranges::any_of(this_process().forked_by, is_owner) && !interpose::is_process_shared(mutex);
}
inline bool is_held_since_fork(const volatile void* /*lock_of_another_kind*/) noexcept { return false; }

inline void count_hold(const pthread_rwlock_t* /*lock*/, ThreadLog& log) noexcept { ++log.rwlocks; }
inline void count_hold(const volatile void* /*lock_of_another_kind*/, ThreadLog& /*log*/) noexcept {}

/// Whether the hold being released began before a fork. An rwlock does not record its readers, so each thread counts
/// its holds, and is assumed to release the newer ones first.
inline bool ends_inherited_hold(const pthread_rwlock_t* /*lock*/, ThreadLog& log) noexcept {
  const bool is_inherited = log.rwlocks == 0 && log.inherited_rwlocks != 0;
  std::uint32_t& count = is_inherited ? log.inherited_rwlocks : log.rwlocks;
  count -= count != 0 ? 1 : 0;
  return is_inherited;
}
template <typename Lock>
bool ends_inherited_hold(const Lock* lock, const ThreadLog& log) noexcept {
  return log.is_in_forked_child() && is_held_since_fork(lock);
}

struct Release {
  std::uint32_t number = 0;  ///< The lock's number, or zero when no release was written.
  bool lacks_stack = false;  ///< The hold kept another thread waiting, and its whole stack is not recorded yet.
};

/// Call before the unlock. Writes nothing for a lock that this process was never seen to use, as after a fork.
template <typename Lock>
[[gnu::always_inline]] inline Release write_release(ThreadLog& log, EventKind kind, Lock* address) noexcept {
  const Object lock(address);
  const std::uint32_t number = refuses_unlock(address, log) ? 0 : lock.known_number(log);
  const bool is_inherited = ends_inherited_hold(address, log);
  if (number == 0) return {};
  if (is_inherited) [[unlikely]]
    log.write_at({}, kind == EventKind::release ? EventKind::obtain : EventKind::obtain_shared, number);
  const Ticks stamp = log.write(kind, number);
  lock.note_release(number, stamp);
  ProcessState::Queue& queue = this_process().lock_queue(number);
  const bool has_waiter = this_process().lock_waiters.load(std::memory_order_relaxed) != 0 &&
                          queue.waiters.load(std::memory_order_relaxed) != 0;
  if (!has_waiter && !has_unseen_waiter(address)) return {number};
  queue.last_wake_up.store(stamp, std::memory_order_relaxed);
  return {number, log.lock_with_stack != number};
}

/// Defines a new object after its init function succeeds. Returns `result` unchanged.
template <typename Address>
int made(int result, Address* address, Caller caller) noexcept {
  if (result != 0) return result;
  const Object object(address);
  object.forget();
  if (const ThreadLog::WriteGuard log; log) static_cast<void>(object.number(*log, caller));
  return result;
}

/// Records that the caller waits, with no time limit, for `thread`. If this returns true, call unblock() afterwards.
inline bool block_on(std::uint32_t thread, Caller caller, std::uint8_t guard_tag = 0) noexcept {
  const ThreadLog::WriteGuard log;
  if (log && thread != 0) {
    const std::uint32_t site = stack_of(caller, *log);
    log->write_at(ThreadLog::now(), EventKind::block, thread, site, guard_tag);
  }
  return log && thread != 0;
}

inline void unblock() noexcept {
  if (const ThreadLog::WriteGuard log; log) log->write(EventKind::unblock);
}

}  // namespace ringside::preload
