// What the hooks share. Each stands in for a function of libtsan, the C library or the C++ runtime, and does what that
// would do unless it is called by a thread of a body.
//
// A hook runs between the body's code and Execution. It must not call a template that the body may have instantiated
// too, except under InsideExplorer: the linker could pick the body's instrumented copy.
#pragma once

#include <ctime>

#include "explore/hooks/real.hpp"
#include "explore/run/execution.hpp"

#define RINGSIDE_CALLER() ::ringside::explorer::address_of(__builtin_return_address(0))

namespace ringside::explorer {

/// Whether the call came from the innermost instrumented function, and not from a library that it called.
bool is_instrumented_call(Thread& thread, Address caller);

/// An operation on the model's word for a lock, a condition variable or a futex.
inline Operation on_model_word(const volatile void* object, Action action, Order order, Address caller,
                               Value operand = 0) {
  return {
      .operand = operand, .address = address_of(object) | kModelWord, .pc = caller, .action = action, .order = order};
}

/// Counts as an atomic read of the object, so that a race with its construction or destruction is found.
inline void touch_object(Thread& thread, const volatile void* object) {
  Execution::current().access(thread, {address_of(object), address_of(object) + 1}, Touch::atomic_read);
}

/// Moves the thread's clock on, so that the code around a timed wait sees that it timed out.
void pass_deadline(Thread& thread, const timespec& deadline);
void pass_time(Thread& thread, const timespec& length);

}  // namespace ringside::explorer
