// What the hooks share. Each stands in for a function of libtsan, the C library or the C++ runtime, and does what that
// would do unless it is called by a thread of a body.
//
// A hook runs between the body's code and the Runtime. It must not call a template that the body may have instantiated
// too, except under InsideExplorer: the linker could pick the body's instrumented copy.
#pragma once

#include <ctime>
#include <string_view>

#include "explore/hooks/plain_access.hpp"
#include "explore/hooks/real.hpp"
#include "explore/run/memory/check_layout.hpp"
#include "explore/run/runtime.hpp"

#define RINGSIDE_CALLER() ::ringside::explorer::address_of(__builtin_return_address(0))

// NOLINTBEGIN(bugprone-macro-parentheses)
/// A hook whose work in a body is one expression, which can use `thread` and `caller`.
#define RINGSIDE_HOOK(Result, name, parameters, arguments, in_a_body) \
  Result name parameters {                                            \
    Thread* const running = body_thread();                            \
    if (running == nullptr) return RINGSIDE_REAL(name) arguments;     \
    [[maybe_unused]] Thread& thread = *running;                       \
    [[maybe_unused]] const Address caller = RINGSIDE_CALLER();        \
    return in_a_body;                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

// The linker's names for the functions that it wraps.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void* __real_memmove(void* to, const void* from, std::size_t size);
extern "C" void* __real_memset(void* to, int byte, std::size_t size);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ringside::explorer {

/// The thread of the body that called the hook, or null. Every hook starts with this, since its call also shows that
/// the thread's last plain access is over.
[[gnu::always_inline]] inline Thread* body_thread_even_if_speculating() {
  Thread* const thread = current_thread;
  if (thread != nullptr && thread->racy.any_open) [[unlikely]]
    close_racy_accesses(*thread);
  return thread;
}

/// The same, but it ends a speculative run. Most hooks use this one, since a Speculation could not undo their work.
[[gnu::always_inline]] inline Thread* body_thread() {
  Thread* const thread = body_thread_even_if_speculating();
  if (thread != nullptr && thread->is_speculating) [[unlikely]]
    Runtime::current().stop(*thread, Thread::Status::pruned);
  return thread;
}

[[gnu::always_inline]] inline Reply perform(Thread& thread, const Operation& operation) {
  return Runtime::current().perform(thread, operation);
}

/// Whether the call came from the innermost instrumented function, and not from a library that it called.
bool is_instrumented_call(Thread& thread, Address caller);

/// Whether a schedule older than this is being replayed. It has no steps for what was modelled from that version on.
inline bool replays_version_below(int version) { return Runtime::current().subject().schedule_version < version; }

/// An operation on the model's word for a lock, a condition variable or a futex.
inline Operation on_model_word(Address object, Action action, Order order, Address caller, Value operand = 0) {
  return {.operand = operand, .address = object | kModelWord, .pc = caller, .action = action, .order = order};
}

/// A number below `count`, which is at most kMostVariants. The search tries each.
inline int choose_variant(Thread& thread, int count, Address caller, Action action = Action::choose) {
  return perform(thread, on_model_word(kNoObject, action, Order::relaxed, caller, count)).variant;
}

/// Ends the search with the verdict `error`.
[[noreturn]] void refuse(Thread& thread, std::string_view what, std::string_view verb = "calls it");

/// Moves the thread's clock on, so that the code around a timed wait sees that it timed out.
void pass_deadline(Thread& thread, const timespec& deadline);
void pass_time(Thread& thread, const timespec& length);

/// For `timeouts_only_when_stuck`. Returns false if a wait with this timeout may end at any time instead.
bool times_out_last(const Thread& thread, const timespec* timeout, bool is_absolute = true);
/// Performs an operation that blocks, until its reply has `timed_out`.
Reply perform_until(Thread& thread, const Operation& operation, const timespec& timeout, bool is_absolute = true);

}  // namespace ringside::explorer
