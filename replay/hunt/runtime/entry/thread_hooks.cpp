// Starting, joining and cancelling threads, and fork. glibc does the work, and the table sees its system calls. These
// hooks add a step at the program's own call, and what the report and the race detector need to know.
#include <unistd.h>

#include <string_view>

#include "hunt/runtime/entry/hook.hpp"
#include "hunt/runtime/linux/lock_cycles.hpp"
#include "hunt/runtime/memory/shadow.hpp"
#include "interpose/module.hpp"

using namespace ringside::hunt;

namespace {

/// Identifies the thread's body. Every std::thread starts in the same function, so the vtable of that function's
/// argument tells the bodies apart.
std::uintptr_t kind_of_thread(void* (*entry)(void*), void* argument) noexcept {
  const bool is_standard = ringside::interpose::library_name_of(reinterpret_cast<void*>(entry)).find("/libstdc++.so") !=
                           std::string_view::npos;
  return (is_standard ? *static_cast<std::uintptr_t*>(argument) : reinterpret_cast<std::uintptr_t>(entry)) %
         ringside::interpose::kPageBytes;
}

/// An earlier thread may have used this stack.
/// A pthread_t is an address within a page of the top of its thread's stack.
void forget_stack(pthread_t handle, const pthread_attr_t* attributes) noexcept {
  pthread_attr_t usual;
  pthread_attr_init(&usual);
  std::size_t bytes = 0;
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &usual, &bytes);
  bytes -= ringside::interpose::kPageBytes;
  forget_memory(handle - bytes, bytes);
}

int create(Task& self, Caller caller, pthread_t* handle, const pthread_attr_t* attributes, void* (*entry)(void*),
           void* argument) {
  step(self, Operation::spawn, nullptr, caller);
  self.kind_of_next_thread = kind_of_thread(entry, argument);
  if (const int error = call_announced(
          self, SYS_clone, [&] { return RINGSIDE_REAL(pthread_create)(handle, attributes, entry, argument); }))
    return error;
  if (self.observer != nullptr) forget_stack(self.newest_thread, attributes);
  proceed(self, caller);
  return 0;
}

template <typename Join>
int join(Task& self, Caller caller, pthread_t handle, Join real_join, bool only_tries = false) {
  if (handle != self.handle) step(self, Operation::join, nullptr, caller, only_tries);
  self.awaited_thread = handle;
  const int error = call_announced(self, SYS_futex, real_join);
  self.awaited_thread = 0;
  if (error == 0) observe_acquire(self, pointer_to(handle));
  return error;
}

int cancel(Task& self, Caller caller, pthread_t handle) {
  step(self, Operation::cancel, pointer_to(handle), caller);
  const int error = call_outside(self, [&] { return RINGSIDE_REAL(pthread_cancel)(handle); });
  Task* const target =
      find_task([&](const Task& task) { return task.process == self.process && task.handle == handle; });
  if (target != nullptr && target->is_blocked && target->wait.is_cancellable)
    scheduler->end_wait(*target, Woken::perhaps);
  proceed(self, caller);
  return error;
}

}  // namespace

// clang-format off
RINGSIDE_SCHEDULED(int, pthread_create,
                   (pthread_t* handle, const pthread_attr_t* attributes, void* (*entry)(void*), void* argument) noexcept,
                   (handle, attributes, entry, argument), create(self, caller, handle, attributes, entry, argument))
RINGSIDE_SCHEDULED(int, pthread_join, (pthread_t handle, void** result), (handle, result),
                   join(self, caller, handle, [=] { return RINGSIDE_REAL(pthread_join)(handle, result); }))
RINGSIDE_SCHEDULED(int, pthread_tryjoin_np, (pthread_t handle, void** result) noexcept, (handle, result),
                   join(self, caller, handle, [=] { return RINGSIDE_REAL(pthread_tryjoin_np)(handle, result); }, true))
RINGSIDE_SCHEDULED(int, pthread_timedjoin_np, (pthread_t handle, void** result, const timespec* end), (handle, result, end),
                   join(self, caller, handle, [=] { return RINGSIDE_REAL(pthread_timedjoin_np)(handle, result, end); }))
RINGSIDE_SCHEDULED(int, pthread_clockjoin_np, (pthread_t handle, void** result, clockid_t clock, const timespec* end),
                   (handle, result, clock, end),
                   join(self, caller, handle, [=] { return RINGSIDE_REAL(pthread_clockjoin_np)(handle, result, clock, end); }))
RINGSIDE_SCHEDULED(int, pthread_cancel, (pthread_t handle), (handle), cancel(self, caller, handle))
// The step comes before glibc takes its own locks.
RINGSIDE_SCHEDULED(pid_t, fork, () noexcept, (),
                   step(self, Operation::fork, nullptr, caller), call_announced(self, SYS_clone, RINGSIDE_REAL(fork)))
// clang-format on

RINGSIDE_HOOK int pthread_setcanceltype(int type, int* before) {
  if (type == PTHREAD_CANCEL_ASYNCHRONOUS && current != nullptr) expect_broken_waits();
  return RINGSIDE_REAL(pthread_setcanceltype)(type, before);
}
