// Happens-before, for a program that was compiled for ThreadSanitizer. In any other, these functions do nothing.
#pragma once

#include "hunt/runtime/memory/vector_clock.hpp"
#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

/// What one thread knows.
struct Observer {
  [[nodiscard]] Moment now() const noexcept { return {slot, known[slot]}; }

  /// Gives all that this thread has done so far to whoever acquires from that clock.
  void release_to(VectorClock& clock) noexcept {
    clock.join(known);
    known.set(slot, known[slot] + 1);
  }

  ClockSlot slot{};
  VectorClock known;
  VectorClock at_release_fence;   ///< What its relaxed stores release.
  VectorClock for_acquire_fence;  ///< What its relaxed loads would have acquired.
  std::uint32_t ignoring = 0;     ///< How deep it is in the annotations that turn race checks off.
  std::uint32_t accesses_since_step = 0;
  std::uint32_t latest_step = 0;
  std::uintptr_t latest_code = 0;  ///< Of an instrumented access.
  std::uint32_t rereads = 0;       ///< Atomic operations in a row that saw nothing new and changed nothing.
  std::uint32_t rereads_in_a_spin = 8;
  const volatile void* unfinished_once = nullptr;  ///< A flag whose routine it runs, or has left by an exception.
};

/// Starts to observe every thread of this process.
void start_observing() noexcept;
bool is_observing() noexcept;

void acquire_from(Observer& observer, const volatile void* object) noexcept;
void release_to(Observer& observer, const volatile void* object) noexcept;

inline void observe_acquire(Thread& thread, const volatile void* object) noexcept {
  if (thread.observer != nullptr) acquire_from(*thread.observer, object);
}
inline void observe_release(Thread& thread, const volatile void* object) noexcept {
  if (thread.observer != nullptr) release_to(*thread.observer, object);
}
/// A release store of one byte by a library, which compiled code reads with an atomic load.
void observe_library_store(Thread& self, const volatile void* address, std::uint8_t value) noexcept;

void observe_spawn(Thread& parent, Thread& child) noexcept;
void observe_start(Thread& self) noexcept;
void observe_end(Thread& self) noexcept;
void observe_fork(Thread& child) noexcept;

/// The kernel has full barriers.
void observe_system_call(Thread& self) noexcept;
void observe_barrier_on_all_threads() noexcept;
/// Every input is taken to follow all earlier output, since which descriptors are joined is not known.
void observe_output(Thread& self) noexcept;
void observe_input(Thread& self) noexcept;

}  // namespace ringside::hunt
