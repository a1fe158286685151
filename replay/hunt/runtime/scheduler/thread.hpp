#pragma once

#include "hunt/runtime/strategy/roster.hpp"
#include "interpose/address.hpp"

namespace ringside::hunt {

using interpose::address_of;
using interpose::pointer_to;

/// Why a blocked thread may go on.
enum class Woken : std::uint8_t {
  notified,
  perhaps,  ///< The thread must check its condition again.
  timed_out,
};

/// What a thread blocks for.
struct Wait {
  const volatile void* object = nullptr;  ///< A wake on this address ends it.
  SimulatedTime deadline = kNever;
  /// Polled for a condition that only the host can check. It is called in the waiter's process, but on any thread.
  bool (*is_over)(void* context) = nullptr;
  void* context = nullptr;
  const int* owner = nullptr;   ///< Where a lock keeps the id of the thread that holds it.
  std::uint32_t bitset = ~0U;   ///< As in FUTEX_WAIT_BITSET.
  bool is_shared = true;        ///< Other processes may have the object at another address.
  bool is_robust = false;       ///< As for a robust mutex: the exit of any thread may end the wait.
  bool needs_a_signal = false;  ///< Only a signal can change the result of `is_over`.
  bool is_cancellable = false;
};

/// A thread is runnable, blocked, or suspended. Only Scheduler::resume() lets a suspended thread run again.
struct Thread : Contender {
  bool is_blocked;
  Woken woken;
  Wait wait;
  std::uint64_t blocked_at;  ///< Orders waiters, oldest first.
  std::uint32_t yields;      ///< Since it last gave way to a thread that it had woken.
  bool must_give_way;        ///< At its next step.
  SimulatedTime cpu_time;
  std::uintptr_t kind;  ///< The same for threads that run the same function.
  std::uintptr_t stack_top;
  std::optional<std::uint16_t> breakpoint;  ///< The index of the breakpoint that its current step is at.
  std::array<std::uint32_t, Fault::kKinds> fault_occasions;
};

/// A hook's own stack frame: the caller's frame pointer, then the return address.
struct Caller {
  [[nodiscard]] std::uintptr_t return_address() const noexcept { return frame[1]; }
  const std::uintptr_t* frame;
};

#define RINGSIDE_CALLER \
  ::ringside::hunt::Caller { static_cast<const std::uintptr_t*>(__builtin_frame_address(0)) }

}  // namespace ringside::hunt
