// Starting and ending threads, and what runs only once.
#include <cxxabi.h>

#include <cerrno>

#include "explore/hooks/hook.hpp"
#include "explore/run/thread_exit.hpp"

using namespace ringside::explorer;

namespace {

// The thread whose static initialiser is running, and how many more are running inside it.
constinit thread_local Thread* initialising_thread = nullptr;
constinit thread_local int nested_initialisers = 0;

void end_initialiser(const void* guard) {
  if (initialising_thread == nullptr || --nested_initialisers != 0) return;
  Thread& thread = *initialising_thread;
  initialising_thread = nullptr;
  Execution::current().settle_guard(thread, address_of(guard));
  current_thread = &thread;
}

Thread* thread_with(pthread_t handle) {
  const InsideExplorer inside;
  for (Thread* const thread : Execution::current().threads().started()) {
    if (thread->fiber.handle() == handle) return thread;
  }
  return nullptr;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*entry)(void*),
                   void* argument) noexcept {
  Thread* const thread = current_thread;
  if (thread == nullptr) return RINGSIDE_REAL(pthread_create)(handle, attributes, entry, argument);
  const Reply reply = Execution::current().perform(*thread, {.operand = address_of(argument),
                                                             .expected = reinterpret_cast<Address>(entry),
                                                             .pc = RINGSIDE_CALLER(),
                                                             .action = Action::spawn});
  const InsideExplorer inside;
  *handle = Execution::current().threads().find(static_cast<int>(reply.seen))->fiber.handle();
  return 0;
}

int pthread_join(pthread_t handle, void** result) {
  Thread* const thread = current_thread;
  if (thread == nullptr) return RINGSIDE_REAL(pthread_join)(handle, result);
  const Thread* const target = thread_with(handle);
  if (target == nullptr)
    Execution::current().fail_here(*thread, Verdict::error, "a thread from outside the body cannot be modelled",
                                   "joins it");
  if (target == thread) return EDEADLK;
  Execution::current().perform(*thread, {.operand = target->number, .pc = RINGSIDE_CALLER(), .action = Action::join});
  if (result != nullptr) *result = target->result;
  return 0;
}

int pthread_detach(pthread_t handle) noexcept {
  return current_thread == nullptr ? RINGSIDE_REAL(pthread_detach)(handle) : 0;
}

int __cxa_thread_atexit_impl(void (*destructor)(void*), void* object, void* module) {
  Thread* const thread = current_thread != nullptr ? current_thread : initialising_thread;
  if (thread == nullptr) return RINGSIDE_REAL(__cxa_thread_atexit_impl)(destructor, object, module);
  const InsideExplorer inside;
  thread->cleanups.push_back({destructor, object});
  return 0;
}

int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) noexcept {
  const int error = RINGSIDE_REAL(pthread_key_create)(key, destructor);
  if (error == 0) note_key_destructor(*key, destructor);
  return error;
}

int pthread_setspecific(pthread_key_t key, const void* value) noexcept {
  if (Thread* const thread = current_thread) {
    const InsideExplorer inside;
    thread->keys.push_back(key);
  }
  return RINGSIDE_REAL(pthread_setspecific)(key, value);
}

int pthread_once(pthread_once_t* flag, void (*routine)()) {
  Thread* const thread = current_thread;
  if (thread == nullptr) return RINGSIDE_REAL(pthread_once)(flag, routine);
  // A library initialises itself in the first execution only. Events from that would be missing in later executions.
  if (!is_instrumented_call(*thread, RINGSIDE_CALLER())) {
    const InsideExplorer inside;
    return RINGSIDE_REAL(pthread_once)(flag, routine);
  }
  Operation operation{.address = address_of(flag),
                      .pc = RINGSIDE_CALLER(),
                      .action = Action::once,
                      .order = Order::acquire,
                      .failure_order = Order::acquire,
                      .size = sizeof *flag};
  if (!Execution::current().perform(*thread, operation).wrote) return 0;
  operation.action = Action::store;
  operation.order = Order::release;
  try {
    routine();
  } catch (...) {
    Execution::current().perform(*thread, operation);
    throw;
  }
  operation.operand = 2;  // The C library's "done".
  Execution::current().perform(*thread, operation);
  return 0;
}

// A static variable is initialised in the first execution only. So its initialiser runs unseen and in one piece, as if
// it had run before the body began.
int __cxa_guard_acquire(abi::__guard* guard) {
  Thread* const thread = current_thread;
  current_thread = nullptr;
  const int must_initialise = RINGSIDE_REAL(__cxa_guard_acquire)(guard);
  if (thread != nullptr) initialising_thread = thread;
  if (initialising_thread != nullptr) ++nested_initialisers;
  if (must_initialise == 0) end_initialiser(guard);
  return must_initialise;
}

void __cxa_guard_release(abi::__guard* guard) noexcept {
  RINGSIDE_REAL(__cxa_guard_release)(guard);
  end_initialiser(guard);
}

void __cxa_guard_abort(abi::__guard* guard) noexcept {
  RINGSIDE_REAL(__cxa_guard_abort)(guard);
  end_initialiser(guard);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
