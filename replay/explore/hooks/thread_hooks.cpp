// Starting and ending threads.
#include <unwind.h>

#include <cerrno>

#include "explore/hooks/block_reuse.hpp"
#include "explore/hooks/hook.hpp"
#include "explore/run/threads/thread_exit.hpp"

using namespace ringside::explorer;

namespace {

int create(Thread& thread, pthread_t* handle, const pthread_attr_t* attributes, void* (*entry)(void*), void* argument,
           Address caller) {
  library_access(thread, handle, sizeof *handle, Touch::write);
  // A bad pointer must fault here, on the fiber.
  *handle = 0;
  thread.child_handle = handle;
  if (!is_instrumented_call(thread, caller)) hide_block(argument);
  const Reply reply = perform(thread, {.operand = address_of(argument),
                                       .expected = reinterpret_cast<Address>(entry),
                                       .pc = caller,
                                       .action = Action::spawn});
  const InsideExplorer inside;
  Thread& child = Runtime::current().threads()[static_cast<ThreadNumber>(reply.seen)];
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) pthread_attr_getdetachstate(attributes, &state);
  if (state != PTHREAD_CREATE_JOINABLE) child.is_joinable = false;
  return 0;
}

/// A thread can be joined or detached only once.
Thread& claim_thread(Thread& thread, pthread_t handle, std::string_view verb) {
  const InsideExplorer inside;
  for (Thread* const target : Runtime::current().threads().started()) {
    if (target->fiber.handle() != handle) continue;
    if (!std::exchange(target->is_joinable, false))
      Runtime::current().fail_here(thread, Verdict::crash, "the thread was already joined or detached", verb);
    return *target;
  }
  refuse(thread, "a thread from outside the body", verb);
}

int join(Thread& thread, pthread_t handle, void** result, Address caller) {
  if (handle == thread.fiber.handle()) return EDEADLK;
  const Thread& target = claim_thread(thread, handle, "joins it");
  perform(thread, {.operand = target.number, .pc = caller, .action = Action::join});
  if (result == nullptr) return 0;
  library_access(thread, static_cast<void*>(result), sizeof *result, Touch::write);
  *result = target.result;
  return 0;
}

// As the C library does, this runs the destructors and cleanup handlers of every frame.
[[noreturn]] void unwind_and_finish(Thread& thread, void* result) {
  static constinit thread_local _Unwind_Exception unwinding{};
  unwinding.exception_cleanup = [](_Unwind_Reason_Code, _Unwind_Exception*) {
    Runtime::current().fail_here(*current_thread, Verdict::crash,
                                 "a catch (...) stops pthread_exit, and does not throw it on", "catches it");
  };
  thread.result = result;
  _Unwind_ForcedUnwind(
      &unwinding,
      [](int, _Unwind_Action actions, _Unwind_Exception_Class, _Unwind_Exception*, _Unwind_Context*, void*) {
        if ((actions & _UA_END_OF_STACK) != 0) Runtime::current().finish(*current_thread, current_thread->result);
        return _URC_NO_REASON;
      },
      nullptr);
  refuse(thread, "pthread_exit through code that cannot be unwound");
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*entry)(void*),
                   void* argument) noexcept {
  if (Thread* const thread = body_thread())
    return create(*thread, handle, attributes, entry, argument, RINGSIDE_CALLER());
  if (initialising_thread != nullptr) initialising_thread->has_started_a_real_thread = true;
  return RINGSIDE_REAL(pthread_create)(handle, attributes, entry, argument);
}

RINGSIDE_HOOK(int, pthread_join, (pthread_t handle, void** result), (handle, result),
              join(thread, handle, result, caller))
RINGSIDE_HOOK(int, pthread_detach, (pthread_t handle) noexcept, (handle),
              (claim_thread(thread, handle, "detaches it"), 0))

void pthread_exit(void* result) {
  if (Thread* const thread = body_thread()) unwind_and_finish(*thread, result);
  RINGSIDE_REAL(pthread_exit)(result);
  __builtin_unreachable();
}

int __cxa_thread_atexit_impl(void (*destructor)(void*), void* object, void* module) {
  Thread* const thread = current_thread != nullptr ? body_thread() : initialising_thread;
  if (thread == nullptr) return RINGSIDE_REAL(__cxa_thread_atexit_impl)(destructor, object, module);
  const InsideExplorer inside;
  thread->cleanups.push_back({destructor, object});
  return 0;
}

int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) noexcept {
  Thread* const thread = body_thread();
  const bool is_the_bodys = thread != nullptr && (is_instrumented_call(*thread, RINGSIDE_CALLER()) ||
                                                  check_layout.has_global(address_of(key)));
  if (is_the_bodys) library_access(*thread, key, sizeof *key, Touch::write);
  const InsideExplorer inside;
  if (const int error = RINGSIDE_REAL(pthread_key_create)(key, destructor)) return error;
  note_key_destructor(*key, destructor);
  if (!is_the_bodys) return 0;
  Memory& memory = Runtime::current().memory();
  if (thread->initialisers != 0 || memory.heap().is_transient(address_of(key)) ||
      memory.outside().restores(address_of(key)))
    memory.outside().note_key(*key);
  return 0;
}

int pthread_key_delete(pthread_key_t key) noexcept {
  if (body_thread() != nullptr) {
    const InsideExplorer inside;
    if (!Runtime::current().memory().outside().may_delete_key(key)) return 0;
  }
  return RINGSIDE_REAL(pthread_key_delete)(key);
}

int pthread_setspecific(pthread_key_t key, const void* value) noexcept {
  if (Thread* const thread = body_thread()) {
    const InsideExplorer inside;
    thread->keys.push_back(key);
    Runtime::current().memory().outside().note_unseen_change();
  }
  return RINGSIDE_REAL(pthread_setspecific)(key, value);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
