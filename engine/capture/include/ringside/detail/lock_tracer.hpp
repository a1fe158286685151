// The events of one Lockable.
//
// In a capture of a correct program, two exclusive holds never overlap, for two reasons. A release is recorded before
// the unlock and an obtain after the lock, and each checks at that moment which captures are running. And an obtain is
// stamped later than the last release, even when the clocks of their two CPUs disagree.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <ringside/detail/lock_identity.hpp>
#include <ringside/source.hpp>

namespace ringside::detail {

/// `ringside record` intercepts the standard locks itself, so the engine only tells it their names.
void name_for_recorder(void* standard_lock, std::size_t size, std::string_view name) noexcept;

class LockTracer {
 public:
  constexpr LockTracer(std::string_view name, std::uint8_t traits) noexcept : identity_(name, traits) {}

  static void introduce(void* standard_lock, std::size_t size, std::string_view name) noexcept {
    name_for_recorder(standard_lock, size, name);
  }

  /// Tries the lock first, so that a free lock costs one clock reading instead of two.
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
    if (lock_events.captures() != 0) trace(lock_events, point().with(EventKind::mark, id_of(site)));
  }

 private:
  template <typename Block>
  [[gnu::noinline]] bool acquire_slowly(LockMode mode, Block block) {
    // The wait ends in a destructor, so that it also ends when locking throws.
    struct Waiting {
      ~Waiting() { has_lock ? tracer.obtained(obtain) : trace(lock_events, tracer.point().with(EventKind::cancel)); }
      LockTracer& tracer;
      EventKind obtain;
      bool has_lock = false;
    };
    trace(lock_events, point().with(mode.wait));
    Waiting waiting{*this, mode.obtain};
    return waiting.has_lock = block();
  }

  [[gnu::always_inline]] void obtained(EventKind kind) noexcept {
    if (const CaptureMask captures = lock_events.captures()) {
      write(captures, kind, Ticks{raw(released_.load(std::memory_order_relaxed)) + 1});
    }
  }

  [[gnu::always_inline]] Ticks write(CaptureMask captures, EventKind kind, Ticks not_before = kEarliest) noexcept {
    return this_thread_writers.write_lock_event(capture_hub, captures, point().with(kind), not_before);
  }

  [[gnu::always_inline]] TracePoint point() noexcept { return identity_.point(); }

  std::atomic<Ticks> released_{kEarliest};  ///< The last release's stamp. Relaxed, since the traced lock orders it.
  LockIdentity identity_;
};

class NoLockTracer {
 public:
  constexpr NoLockTracer(std::string_view /*name*/, std::uint8_t /*traits*/) noexcept {}

  static void introduce(void* /*standard_lock*/, std::size_t /*size*/, std::string_view /*name*/) noexcept {}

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
