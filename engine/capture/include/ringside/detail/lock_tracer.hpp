// The events of one Lockable.
//
// A capture of a correct program has no overlap, for two reasons. A release is recorded before the unlock, and an
// obtain after the lock, each asking only then which captures run. And an obtain is stamped later than the last
// release, whatever the clocks of their two CPUs say.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include <ringside/source.hpp>

namespace ringside::detail {

struct LockMode {
  EventKind wait;
  EventKind obtain;
  EventKind take;
};
inline constexpr LockMode kExclusive{EventKind::wait, EventKind::obtain, EventKind::take};
inline constexpr LockMode kShared{EventKind::wait_shared, EventKind::obtain_shared, EventKind::take_shared};

std::uint32_t next_lock_number() noexcept;

class LockTracer {
 public:
  LockTracer(std::string_view name, std::uint8_t traits) noexcept
      : lock_(TracePoint::of_lock(next_lock_number(), intern(name), traits)) {}

  /// Tries first, so that a free lock costs one reading of the clock and not two.
  template <typename Try, typename Block>
  [[gnu::always_inline]] bool acquire(LockMode mode, Try try_once, Block block) {
    if (lock_events.captures() == 0) return block();
    if (!try_once()) return acquire_slowly(mode, block);
    obtained(mode.take);
    return true;
  }

  bool tried(LockMode mode, bool has_lock) noexcept {
    if (has_lock) obtained(mode.obtain);
    return has_lock;
  }

  [[gnu::always_inline]] void release() noexcept {
    if (const CaptureMask captures = lock_events.captures()) {
      released_.store(write(captures, EventKind::release), std::memory_order_relaxed);
    }
  }

  void release_shared() noexcept {
    const CaptureMask captures = lock_events.captures();
    if (captures == 0) return;
    const Ticks stamp = write(captures, EventKind::release_shared);
    Ticks latest = released_.load(std::memory_order_relaxed);
    while (latest < stamp && !released_.compare_exchange_weak(latest, stamp, std::memory_order_relaxed)) continue;
  }

  template <typename Named>
  void mark(Named& site) noexcept {
    if (lock_events.captures() != 0) trace(lock_events, lock_.with(EventKind::mark, site.id()));
  }

 private:
  template <typename Block>
  [[gnu::noinline]] bool acquire_slowly(LockMode mode, Block block) {
    // A destructor, so that a lock that throws ends the wait too.
    struct Waiting {
      ~Waiting() { has_lock ? tracer.obtained(obtain) : trace(lock_events, tracer.lock_.with(EventKind::cancel)); }
      LockTracer& tracer;
      EventKind obtain;
      bool has_lock = false;
    };
    trace(lock_events, lock_.with(mode.wait));
    Waiting waiting{*this, mode.obtain};
    return waiting.has_lock = block();
  }

  [[gnu::always_inline]] void obtained(EventKind kind) noexcept {
    if (const CaptureMask captures = lock_events.captures()) {
      write(captures, kind, Ticks{raw(released_.load(std::memory_order_relaxed)) + 1});
    }
  }

  [[gnu::always_inline]] Ticks write(CaptureMask captures, EventKind kind,
                                     Ticks not_before = kEarliest) const noexcept {
    return this_thread_writers.write_lock_event(capture_hub, captures, lock_.with(kind), not_before);
  }

  TracePoint lock_;
  std::atomic<Ticks> released_{kEarliest};  ///< The lock itself orders it.
};

class NoLockTracer {
 public:
  constexpr NoLockTracer(std::string_view /*name*/, std::uint8_t /*traits*/) noexcept {}

  template <typename Try, typename Block>
  bool acquire(LockMode /*mode*/, Try /*try_once*/, Block block) {
    return block();
  }
  static bool tried(LockMode /*mode*/, bool has_lock) noexcept { return has_lock; }
  void release() noexcept {}
  void release_shared() noexcept {}
  template <typename Named>
  void mark(Named& /*site*/) noexcept {}
};

}  // namespace ringside::detail
