// Tracks happens-before in a program that was compiled for ThreadSanitizer. In any other program, these functions only
// pass the synchronisation on to a survey's race detector, in sharing.hpp.
#pragma once

#include "hunt/runtime/memory/contexts.hpp"
#include "hunt/runtime/memory/sharing.hpp"
#include "hunt/runtime/memory/vector_clock.hpp"
#include "hunt/runtime/scheduler/scheduler.hpp"

namespace ringside::hunt {

/// One thread's vector clocks, and its other state in the race detector.
struct Observer {
  [[nodiscard]] Epoch now() const noexcept { return {slot, known[slot]}; }

  /// A release: all that this thread has done so far happens before any later acquire from `clock`.
  void release_to(VectorClock& clock) noexcept {
    clock.join(known);
    known.set(slot, known[slot] + 1);
  }

  ClockSlot slot{};
  VectorClock known;
  VectorClock at_release_fence;   ///< What its relaxed stores release.
  VectorClock for_acquire_fence;  ///< What its relaxed loads would have acquired.
  std::uint32_t ignoring = 0;     ///< Nesting depth of the annotations that turn race checks off.
  std::uint32_t ignoring_order = 0;
  Context context{};
  const void* fiber = nullptr;
  std::uint32_t accesses_since_step = 0;
  std::uint32_t latest_step = 0;
  std::uintptr_t latest_code = 0;  ///< The address of its latest instrumented access.
  std::uint32_t rereads = 0;       ///< Atomic operations in a row that saw nothing new and changed nothing.
  std::uint32_t rereads_in_a_spin = 8;
  /// A once-flag whose routine it is running, or has left by an exception.
  const volatile void* unfinished_once = nullptr;
};

struct ObservedThread : Thread {
  Observer* observer;  ///< Null in a program that is not instrumented.
};

/// Starts to observe every thread that shares this one's memory.
void start_observing(const ObservedThread& self) noexcept;
bool is_observing() noexcept;

void acquire_from(Observer& observer, const volatile void* object) noexcept;
void release_to(Observer& observer, const volatile void* object) noexcept;

inline void observe_acquire(ObservedThread& thread, const volatile void* object) noexcept {
  if (thread.observer != nullptr && thread.observer->ignoring_order == 0) acquire_from(*thread.observer, object);
  if (sharing::is_tracked) sharing::acquire(thread, address_of(object));
}
inline void observe_release(ObservedThread& thread, const volatile void* object) noexcept {
  if (thread.observer != nullptr && thread.observer->ignoring_order == 0) release_to(*thread.observer, object);
  if (sharing::is_tracked) sharing::release(thread, address_of(object));
}
/// A release store of one byte by a library, which compiled code reads with an atomic load.
void observe_library_store(ObservedThread& self, const volatile void* address, std::uint8_t value) noexcept;

void observe_spawn(ObservedThread& parent, ObservedThread& child) noexcept;
/// Releases to `handle`, from which a join acquires.
void observe_end(ObservedThread& self, const volatile void* handle) noexcept;
void observe_fork(ObservedThread& child) noexcept;

/// A system call acts as a full memory barrier.
void observe_system_call(ObservedThread& self) noexcept;
void observe_barrier_on_all_threads(const ObservedThread& self) noexcept;

/// Input from a channel happens after all earlier output to that channel. Each file is a channel. The hunt does not
/// know which pipes and sockets are connected, so they all share one channel, which signals use too.
enum class Channel : std::uint8_t { shared = 0 };
void observe_output(ObservedThread& self, Channel channel) noexcept;
void observe_input(ObservedThread& self, Channel channel) noexcept;

}  // namespace ringside::hunt
