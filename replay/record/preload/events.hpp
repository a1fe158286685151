// The events that the hooks have in common.
#pragma once

#include "interpose/mutex.hpp"
#include "record/preload/call_site.hpp"
#include "record/preload/identity.hpp"

namespace ringside::preload {

/// The site of a call that is about to take something. It is found first, so that its cost is in no hold.
inline std::uint32_t prepare(Caller caller) noexcept {
  const ThreadLog::Turn log;
  if (!log) return 0;
  log->make_room();
  return site_of(caller, *log);
}

inline void write_event(EventKind kind, const Object& object, std::uint32_t site, bool is_obtain = false) noexcept {
  const ThreadLog::Turn log;
  const std::uint32_t number = log ? object.number(*log, site) : 0;
  if (number != 0) log->write(kind, number, site, is_obtain ? Ticks{raw(object.last_release(number)) + 1} : Ticks{});
}

inline void write_obtain(EventKind kind, const Object& lock, std::uint32_t site) noexcept {
  write_event(kind, lock, site, true);
}

/// Before the unlock. A lock that this process was never seen to take, as across a fork, is left out.
inline void write_release(EventKind kind, const Object& lock) noexcept {
  const ThreadLog::Turn log;
  const std::uint32_t number = log ? lock.known_number(*log) : 0;
  if (number != 0) lock.note_release(number, log->write(kind, number));
}

/// False, and nothing is written, when the C library is about to refuse.
inline bool write_mutex_release(pthread_mutex_t* mutex) noexcept {
  if (interpose::checks_owner(mutex)) [[unlikely]] {
    const ThreadLog::Turn log;
    if (log && static_cast<std::uint32_t>(mutex->__data.__owner) != log->thread()) return false;
  }
  write_release(EventKind::release, Object(mutex));
  return true;
}

/// Passes on the result of an init function.
template <typename Address>
int made(int result, Address* address, Caller caller) noexcept {
  const ThreadLog::Turn log;
  if (result != 0 || !log) return result;
  const Object object(address);
  object.forget();
  static_cast<void>(object.number(*log, site_of(caller, *log)));
  return result;
}

inline void destroying(const Object& object) noexcept {
  if (const ThreadLog::Turn log; log) object.forget();
}

}  // namespace ringside::preload
