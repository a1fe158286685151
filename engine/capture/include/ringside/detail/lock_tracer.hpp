// The events of one Lockable.
//
// A capture of a correct program has no overlap, for two reasons. A release is recorded before the unlock, and an
// obtain after the lock, each asking only then which captures run. And an obtain is stamped later than the last
// release, whatever the clocks of their two CPUs say.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <ringside/source.hpp>

namespace ringside::detail {

class LockTracer {
 public:
  /// A global lock is made at compile time, as std::mutex is, and gets its number when it is first recorded.
  constexpr LockTracer(std::string_view name, std::uint8_t traits) noexcept
      : constant_name_(std::is_constant_evaluated() ? name : std::string_view()), traits_(traits) {
    if (!std::is_constant_evaluated()) identify(name);
  }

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
    if (lock_events.captures() != 0) trace(lock_events, point().with(EventKind::mark, id_of(site)));
  }

 private:
  template <typename Block>
  [[gnu::noinline]] bool acquire_slowly(LockMode mode, Block block) {
    // A destructor, so that a lock that throws ends the wait too.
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

  [[gnu::always_inline]] TracePoint point() noexcept {
    // Acquire: pairs with identify().
    std::uint64_t identity = identity_.load(std::memory_order_acquire);
    if (identity == 0) [[unlikely]] {
      identity = identify(constant_name_);
    }
    return {identity & UINT32_MAX, static_cast<std::uint32_t>(identity >> 32)};
  }
  std::uint64_t identify(std::string_view name) noexcept;

  std::atomic<std::uint64_t> identity_{0};
  std::atomic<Ticks> released_{kEarliest};  ///< The lock itself orders it.
  std::string_view constant_name_;
  std::uint8_t traits_;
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
