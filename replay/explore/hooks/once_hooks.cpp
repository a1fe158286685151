// What runs only once: pthread_once, and the initialiser of a static.
#include <cxxabi.h>

#include <algorithm>

#include "explore/hooks/hook.hpp"

using namespace ringside::explorer;

namespace {

constexpr Value kNotDone = 0;
constexpr Value kDone = 2;  // As the C library has it.

/// Whether this thread is the one to run the routine. It waits while another does.
bool begin_once(Thread& thread, Range flag, Address caller) {
  const Operation operation{.address = flag.begin,
                            .pc = caller,
                            .action = Action::once,
                            .order = Order::acquire,
                            .failure_order = Order::acquire,
                            .size = static_cast<std::uint16_t>(flag.size())};
  if (!perform(thread, operation).wrote) return false;
  const InsideExplorer inside;
  thread.holds.push_back({flag.begin, false});
  ++thread.initialisers;
  return true;
}

void store_release(Thread& thread, Range flag, Value value, Address caller) {
  perform(thread, {.operand = value,
                   .address = flag.begin,
                   .pc = caller,
                   .action = Action::store,
                   .order = Order::release,
                   .size = static_cast<std::uint16_t>(flag.size())});
}

void end_once(Thread& thread, Range flag, Value state, Address caller) {
  const InsideExplorer inside;
  std::erase_if(thread.holds, [&](const Thread::Hold& hold) { return hold.lock == flag.begin; });
  --thread.initialisers;
  store_release(thread, flag, state, caller);
}

// The compiler's own code tests a guard's first byte. The second is free for the state of the initialiser.
Range state_of(const abi::__guard* guard) { return {address_of(guard) + 1, address_of(guard) + 2}; }

/// The calling thread, if this static's initialiser is explored like other code, and the static is put back after each
/// execution. Null if the initialiser runs unseen.
Thread* thread_that_explores(const abi::__guard* guard) {
  Thread* const thread = body_thread();
  if (thread == nullptr || !check_layout.has_global(address_of(guard))) return nullptr;
  const bool may_be_concurrent = thread->number != 0 || thread->children != 0 || thread->initialisers != 0;
  return Runtime::current().memory().outside().restores_all_globals() ||
                 (may_be_concurrent && !replays_version_below(3))
             ? thread
             : nullptr;
}

// How many initialisers are running unseen, each inside the last.
constinit thread_local int nested_initialisers = 0;

void end_unseen_initialiser(const void* guard) {
  if (initialising_thread == nullptr || --nested_initialisers != 0) return;
  Thread& thread = *std::exchange(initialising_thread, nullptr);
  Runtime::current().memory().outside().note_unseen_change();
  Runtime::current().settle_guard(thread, address_of(guard));
  if (std::exchange(thread.has_started_a_real_thread, false)) {
    Runtime::current().fail_here(thread, Verdict::error,
                                 "the initialiser of a static starts a thread, which is seen only with fresh_globals",
                                 "initialises it");
  }
  current_thread = &thread;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_once(pthread_once_t* flag, void (*routine)()) {
  Thread* const thread = body_thread();
  const Address caller = RINGSIDE_CALLER();
  // A library initialises itself in the first execution only. Events from that would be missing in later executions.
  if (thread == nullptr || !(is_instrumented_call(*thread, caller) || check_layout.has_global(address_of(flag)))) {
    const InsideExplorer inside;
    return RINGSIDE_REAL(pthread_once)(flag, routine);
  }
  const Range state = range_of(flag, sizeof *flag);
  if (!begin_once(*thread, state, caller)) return 0;
  try {
    routine();
  } catch (...) {
    end_once(*thread, state, kNotDone, caller);
    throw;
  }
  end_once(*thread, state, kDone, caller);
  return 0;
}

// A static that is reached before the body starts a thread is initialised in the first execution only. So its
// initialiser runs unseen and in one piece, as if it had run before the body began. That goes for a library's statics
// too.
int abi::__cxa_guard_acquire(abi::__guard* guard) {
  if (Thread* const thread = thread_that_explores(guard))
    return begin_once(*thread, state_of(guard), RINGSIDE_CALLER()) ? 1 : 0;
  Thread* const thread = current_thread;
  current_thread = nullptr;
  const int must_initialise = RINGSIDE_REAL_ABI(__cxa_guard_acquire)(guard);
  if (thread != nullptr) initialising_thread = thread;
  if (initialising_thread != nullptr) ++nested_initialisers;
  if (must_initialise == 0) end_unseen_initialiser(guard);
  return must_initialise;
}

void abi::__cxa_guard_release(abi::__guard* guard) noexcept {
  if (Thread* const thread = thread_that_explores(guard)) {
    store_release(*thread, range_of(guard, 1), 1, RINGSIDE_CALLER());
    return end_once(*thread, state_of(guard), kDone, RINGSIDE_CALLER());
  }
  RINGSIDE_REAL_ABI(__cxa_guard_release)(guard);
  end_unseen_initialiser(guard);
}

void abi::__cxa_guard_abort(abi::__guard* guard) noexcept {
  if (Thread* const thread = thread_that_explores(guard))
    return end_once(*thread, state_of(guard), kNotDone, RINGSIDE_CALLER());
  RINGSIDE_REAL_ABI(__cxa_guard_abort)(guard);
  end_unseen_initialiser(guard);
}

// A static that is put back is no longer there to destroy at exit.
int abi::__cxa_atexit(void (*destructor)(void*), void* object, void* module) noexcept {
  const Thread* const thread = body_thread();
  if (thread != nullptr && (thread->initialisers != 0 || Runtime::current().memory().outside().restores_all_globals()))
    return 0;
  return RINGSIDE_REAL_ABI(__cxa_atexit)(destructor, object, module);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
