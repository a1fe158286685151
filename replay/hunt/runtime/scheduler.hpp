// What the hooks ask of the scheduler. Each function is for the thread that has the baton, and returns with it.
#pragma once

#include "hunt/runtime/state.hpp"

namespace ringside::hunt {

/// A hook's own stack frame: the caller's frame pointer, then the return address.
struct Caller {
  [[nodiscard]] std::uintptr_t return_address() const noexcept { return frame[1]; }
  const std::uintptr_t* frame;
};

#define RINGSIDE_CALLER \
  ::ringside::hunt::Caller { static_cast<const std::uintptr_t*>(__builtin_frame_address(0)) }

/// Ends the hunt if this thread was made behind the runtime's back.
void check_unscheduled_thread() noexcept;

/// This thread, or null when its call should go straight to the real function.
inline Thread* scheduled() noexcept {
  Thread* const self = own_thread;
  if (self == nullptr) [[unlikely]]
    check_unscheduled_thread();
  return self != nullptr && !self->is_inside ? self : nullptr;
}

/// Others may run before the thread does this. One that `gives_way` asks for that, as a yield or a spin does.
void step(Thread& self, Operation operation, const volatile void* object, Caller caller, bool gives_way = false);
/// A step after a call that lets others go on, so that they can run before the code that follows it.
inline void proceed(Thread& self, Caller caller) { step(self, Operation::proceed, nullptr, caller); }

/// A step that takes some simulated time, so that a loop which polls the clock comes to an end.
void read_clock(Thread& self, Caller caller);

/// Others run until the wait is over. A signal handler may run in here.
Woken block(Thread& self, const Wait& wait);

/// Which of `ways` a step goes; 0 is the usual one. `odds` is how seldom a search takes another.
std::uint32_t choose(Thread& self, std::uint32_t ways, std::uint32_t odds) noexcept;

/// The thread whose turn it was has ended, or its process has. Passes the baton on.
void pass_on_from_the_dead() noexcept;
/// What a thread does when it gets the baton: it unblocks its signals and goes back to the program.
void leave_scheduler(Thread& self);

}  // namespace ringside::hunt
