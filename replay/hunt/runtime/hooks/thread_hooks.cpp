// Starting, ending, joining and cancelling threads.
#include <climits>
#include <string_view>

#include "hunt/runtime/census.hpp"
#include "hunt/runtime/hooks/hook.hpp"
#include "hunt/runtime/parking.hpp"
#include "hunt/runtime/signals.hpp"
#include "interpose/module.hpp"

using namespace ringside::hunt;

namespace {

constinit pthread_key_t end_key = 0;
constinit bool has_threads = false;

// The C library runs the destructors of thread-local variables, and then up to four rounds of those of keys. This one
// sets its key again each time, so that the thread is scheduled until the last round.
void end_thread(void* round) {
  if (address_of(round) < PTHREAD_DESTRUCTOR_ITERATIONS) {
    pthread_setspecific(end_key, pointer_to(address_of(round) + 1));
    return;
  }
  Thread& self = *own_thread;
  step(self, Operation::finish, nullptr, RINGSIDE_CALLER);
  // The last thread goes on into exit().
  if (run().processes[own_process].threads == 1) return;
  observe_end(self);
  retire(self);
}

void* run_thread(void* argument) {
  Thread& self = *static_cast<Thread*>(argument);
  park(self);
  become(self, __builtin_frame_address(0));
  watch_own_end();
  observe_start(self);
  leave_scheduler(self);
  return self.entry(self.argument);
}

/// All of std::thread's threads start in one function, whose argument is an object of a class for each body.
std::uintptr_t kind_of_thread(void* (*entry)(void*), void* argument) noexcept {
  const ringside::interpose::Module module(reinterpret_cast<void*>(entry));
  const bool is_standard = std::string_view(module.path.data()).find("/libstdc++.so") != std::string_view::npos;
  return (is_standard ? *static_cast<std::uintptr_t*>(argument) : reinterpret_cast<std::uintptr_t>(entry)) % 4096;
}

int create(Thread& self, Caller caller, pthread_t* handle, const pthread_attr_t* attributes, void* (*entry)(void*),
           void* argument) {
  step(self, Operation::spawn, nullptr, caller);
  Thread& child = reserve_thread(own_process);
  child.barred_cpus = self.barred_cpus;
  child.entry = entry;
  child.argument = argument;
  child.kind = kind_of_thread(entry, argument);
  // It is born with signals blocked, as a parked thread has them.
  child.has_signals_blocked = true;
  const SignalBits own_mask = child.own_mask = change_signal_mask(SIG_SETMASK, kParkedMask);
  const int error = RINGSIDE_REAL(pthread_create)(handle, attributes, run_thread, &child);
  change_signal_mask(SIG_SETMASK, own_mask);
  if (error != 0) {
    remove_thread(child);
    return error;
  }
  has_threads = true;
  child.handle = *handle;
  admit(child);
  observe_spawn(self, child);
  proceed(self, caller);
  return 0;
}

int join(Thread& self, Caller caller, pthread_t handle, void** result, SimulatedTime deadline, int late = ETIMEDOUT) {
  if (handle == self.handle) return EDEADLK;
  step(self, Operation::join, nullptr, caller, late == EBUSY);
  while (thread_with(handle) != nullptr) {
    if (deadline <= now()) return late;
    block_cancellably(self, {.object = pointer_to(handle), .deadline = deadline, .is_shared = false});
  }
  observe_acquire(self, pointer_to(handle));
  return RINGSIDE_REAL(pthread_join)(handle, result);
}

int cancel(Thread& self, Caller caller, pthread_t handle) {
  step(self, Operation::cancel, pointer_to(handle), caller);
  const int error = RINGSIDE_REAL(pthread_cancel)(handle);
  reclaim_watchdog_signal();
  Thread* const target = thread_with(handle);
  if (target != nullptr && is_blocked(*target) && target->wait.is_cancellable) end_wait(*target, Woken::perhaps);
  run().kernel_changed = run().signal_sent = true;  // An asynchronous cancellation is a signal.
  proceed(self, caller);
  return error;
}

}  // namespace

void ringside::hunt::set_up_thread_ends() noexcept { pthread_key_create(&end_key, end_thread); }
void ringside::hunt::watch_own_end() noexcept { pthread_setspecific(end_key, pointer_to(1)); }
bool ringside::hunt::has_started_a_thread() noexcept { return has_threads; }

// clang-format off
RINGSIDE_SCHEDULED(int, pthread_create,
                   (pthread_t* handle, const pthread_attr_t* attributes, void* (*entry)(void*), void* argument) noexcept,
                   (handle, attributes, entry, argument), create(self, caller, handle, attributes, entry, argument))
RINGSIDE_SCHEDULED(int, pthread_join, (pthread_t handle, void** result), (handle, result),
                   join(self, caller, handle, result, kNever))
RINGSIDE_SCHEDULED(int, pthread_tryjoin_np, (pthread_t handle, void** result) noexcept, (handle, result),
                   join(self, caller, handle, result, {}, EBUSY))
RINGSIDE_SCHEDULED(int, pthread_timedjoin_np, (pthread_t handle, void** result, const timespec* end),
                   (handle, result, end), join(self, caller, handle, result, deadline_at(end)))
RINGSIDE_SCHEDULED(int, pthread_clockjoin_np, (pthread_t handle, void** result, clockid_t clock, const timespec* end),
                   (handle, result, clock, end), join(self, caller, handle, result, deadline_at(end)))
RINGSIDE_SCHEDULED(int, pthread_cancel, (pthread_t handle), (handle), cancel(self, caller, handle))
RINGSIDE_SCHEDULED(int, sched_yield, () noexcept, (), (step(self, Operation::yield, nullptr, caller, true), 0))
// clang-format on
